/* Physics plugins: a constant model, and batches of environments that simulate it.
 *
 * State follows MuJoCo's conventions. Quaternions are wxyz. A free joint has position and
 * quaternion in qpos; in qvel, linear velocity in the world frame, then angular velocity in the
 * body frame. Poses and velocities describe the instant after the last substep; forces and
 * contacts are those of that substep. */
#ifndef TANDEM_ABI_PHYSICS_H_
#define TANDEM_ABI_PHYSICS_H_

#include "tandem/abi/plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TandemModel TandemModel;
typedef struct TandemBatch TandemBatch;

/* ---- Models ---- */

typedef int32_t TandemObjectType;
enum {
  TANDEM_OBJECT_BODY = 0,
  TANDEM_OBJECT_JOINT = 1,
  TANDEM_OBJECT_GEOM = 2,
  TANDEM_OBJECT_SITE = 3,
  TANDEM_OBJECT_ACTUATOR = 4
};

enum {
  TANDEM_JOINT_FREE = 0,
  TANDEM_JOINT_BALL = 1,
  TANDEM_JOINT_SLIDE = 2,
  TANDEM_JOINT_HINGE = 3
};

/* An object's index is its place here. Unnamed objects have the name "". */
typedef struct TandemNames {
  int32_t count;
  const char* const* names;
} TandemNames;

/* The origin and axes of a body, geom or site. */
typedef struct TandemFrame {
  TandemObjectType type;
  int32_t object;
} TandemFrame;

/* Since 1.1. */
enum {
  TANDEM_GEOM_PLANE = 0, /* infinite; its normal is its z axis */
  TANDEM_GEOM_HEIGHT_FIELD = 1,
  TANDEM_GEOM_SPHERE = 2,
  TANDEM_GEOM_CAPSULE = 3,
  TANDEM_GEOM_ELLIPSOID = 4,
  TANDEM_GEOM_CYLINDER = 5,
  TANDEM_GEOM_BOX = 6,
  TANDEM_GEOM_MESH = 7,
  TANDEM_GEOM_SDF = 8
};

/* Since 1.1. A contact's friction, from those of two geoms of equal priority. */
enum {
  TANDEM_FRICTION_MIX_MAX = 1,
  TANDEM_FRICTION_MIX_GEOMETRIC_MEAN = 2,
  TANDEM_FRICTION_MIX_MIN = 3
};

/* Since 1.1. A grid centred on its geom's origin. Each cell is two triangles, split along the
 * diagonal on which x and y both rise. */
typedef struct TandemHeightField {
  int32_t rows, columns; /* along y and x, from the lowest; at least 2 each */
  double half_x, half_y;
  double z_scale;
  const float* elevation; /* [rows, columns]; the height is z_scale * elevation */
} TandemHeightField;

/* Since 1.1. */
typedef struct TandemSensor {
  const char*
      type; /* its MJCF element, such as "gyro"; "" unless poses and twists give its values */
  const char* object;    /* what it measures: a joint, or a frame as in "site:imu"; "" if neither */
  const char* reference; /* the frame that it measures in; "" for the world */
  int32_t width;
  int32_t needs_activations; /* it depends on actuators' states, which the host's rows lack */
} TandemSensor;

typedef struct TandemModelInfo {
  size_t struct_size;
  double timestep;
  int32_t nq, nv;
  TandemNames bodies; /* body 0 is the world */
  TandemNames joints, geoms, sites, actuators;
  const int32_t* body_parent;
  const int32_t* geom_body;
  const int32_t* joint_body;
  const int32_t* joint_type;
  const int32_t* joint_qpos;     /* the joint's first column in qpos */
  const int32_t* joint_qvel;     /* and in qvel */
  const double* joint_range;     /* [joints, 2]; infinite where unlimited */
  const int32_t* actuator_joint; /* -1 unless it drives one hinge or slide joint */
  const double* home_qpos;       /* the first keyframe, or else the model's rest state */
  const double* home_qvel;
  const double* home_ctrl;

  /* Since 1.1, and optional. */
  int32_t pair_count;        /* of contact pairs that have a friction of their own */
  const int32_t* pair_geoms; /* [pairs, 2] */
  /* [actuators, 2]; infinite where unlimited. As a servo, an actuator clips its control to the
   * first, and its torque to the second, which includes the joint's own limit. */
  const double* servo_target_range;
  const double* servo_torque_range;

  /* Since 1.1: the geometry. If `frame_pose` is NULL, none of it is stated. Otherwise all of it is
   * required, unless marked optional. */
  const int32_t* geom_type;
  const double* geom_pose; /* [geoms, 12]: world position, then rotation matrix by rows, at home */
  const TandemHeightField* geom_height_field; /* [geoms]; zero for other types */
  /* Geoms a and b collide if contype[a] & conaffinity[b], or the reverse, or a pair has both. */
  const int32_t *geom_contype, *geom_conaffinity;
  /* The highest ancestor that a body is rigidly fixed to, or itself. 0: it never moves. */
  const int32_t* body_weld;
  const double* body_mass;
  int32_t gravity_disabled;
  TandemNames numerics; /* optional; MJCF's <numeric> elements */
  const TandemValue* numeric_values;
  const void* context; /* for the next two */
  /* Forward kinematics: writes the frame's world position and quaternion at `qpos`. */
  TandemStatus (*frame_pose)(const void* context, const double* qpos, TandemFrame frame,
                             double* pose, TandemError* error);
  /* Optional. The z at which a downward ray through (x, y) first hits a geom that never moves and
   * is no plane; minus infinity if it misses. Runs concurrently, and does not allocate. */
  double (*geom_top)(const void* context, int32_t geom, double x, double y);

  /* Since 1.1: the rules of friction. If `friction_mix` is 0, none is stated. They need the
   * geometry. Of two geoms, the one of higher priority sets their contact's friction and condim. */
  int32_t friction_mix;
  const double* geom_friction; /* [geoms, 3] */
  const int32_t *geom_priority, *geom_condim;
  const int32_t* pair_condim;

  /* Since 1.1. An engine leaves these zero, and the host sets them for terms. `fallback` describes
   * the same file as the engine "mujoco" loads it, geometry included, with that engine's own
   * indices. It gives NULL if that engine is missing or cannot load the file. */
  void* fallback_context;
  const struct TandemModelInfo* (*fallback)(void* fallback_context);

  /* Since 1.1, and optional. */
  const int32_t* site_body;
  TandemNames sensors;
  const TandemSensor* sensor_info;
} TandemModelInfo;

typedef struct TandemModelArgs {
  size_t struct_size;
  const char* path;               /* an MJCF file; absolute */
  const TandemSettings* settings; /* the run manifest's "physics" */
} TandemModelArgs;

/* ---- What varies between environments ---- */

typedef int32_t TandemField;
enum {
  TANDEM_FIELD_MASS = 0,     /* of a body; its inertia stays */
  TANDEM_FIELD_COM = 1,      /* of a body, in its frame: x, y, z */
  TANDEM_FIELD_FRICTION = 2, /* of a geom: sliding, torsional, rolling */
  TANDEM_FIELD_ARMATURE = 3, /* of a hinge or slide joint */
  TANDEM_FIELD_KP = 4,       /* of an actuator that the batch makes a servo */
  TANDEM_FIELD_KD = 5,
  TANDEM_FIELD_GRAVITY = 6, /* object 0: x, y, z */
  /* Since 1.1. */
  TANDEM_FIELD_PAIR_FRICTION = 7, /* of a pair: sliding twice, torsional, rolling twice */
  TANDEM_FIELD_BODY_POSE = 8,     /* of a fixed or mocap child of the world: position, quaternion */
  TANDEM_FIELD_DAMPING = 9,       /* of a hinge or slide joint */
  TANDEM_FIELD_FRICTION_LOSS = 10 /* likewise */
};

/* One number of the model. */
typedef struct TandemParameter {
  TandemField field;
  int32_t object, component;
} TandemParameter;

/* ---- Batches ---- */

/* Makes an actuator exert kp (ctrl - q) - kd qdot on its joint at every substep, within the
 * limits that it and its joint have in the model. */
typedef struct TandemServo {
  int32_t actuator;
  double kp, kd;
} TandemServo;

/* Since 1.1. The limit of a torque at a joint's speed: clamp(stall - slope |qdot|, least, most). */
typedef struct TandemTorqueCurve {
  double stall, slope, least, most;
} TandemTorqueCurve;

/* Since 1.1. A servo's torque-speed curves. With s its strength and qdot that of the substep's
 * start, its torque lies in [-s braking, s driving] if qdot > 0, and else in [-s driving,
 * s braking]. The model's limits apply after that. */
typedef struct TandemMotor {
  TandemTorqueCurve driving, braking;
} TandemMotor;

/* Since 1.1. Columns within one actuator's part of `motors`. They matter only for a servo. */
enum {
  TANDEM_MOTOR_STRENGTH = 0,
  TANDEM_MOTOR_DELAY = 1, /* for this many of a step's first substeps, the control is the next */
  TANDEM_MOTOR_PREVIOUS_CTRL = 2,
  TANDEM_MOTOR_ENCODER_BIAS = 3, /* the host takes it from the target; an engine ignores it */
  TANDEM_MOTOR_WIDTH = 4
};

/* The contacts between `geom` and `other`, or, if that is -1, any geom. */
typedef struct TandemContactPair {
  int32_t geom, other;
} TandemContactPair;

/* Columns within one frame, contact pair or wrench. All vectors are in world axes. */
enum {
  TANDEM_FRAME_POSITION = 0,
  TANDEM_FRAME_QUATERNION = 3,
  TANDEM_FRAME_LINEAR_VELOCITY = 7,
  TANDEM_FRAME_ANGULAR_VELOCITY = 10,
  TANDEM_FRAME_WIDTH = 13,
  TANDEM_CONTACT_COUNT = 0,
  TANDEM_CONTACT_FORCE = 1, /* the sum of the forces on `geom` */
  TANDEM_CONTACT_WIDTH = 4,
  TANDEM_WRENCH_WIDTH = 6 /* force, then torque, at the centre of mass */
};

/* A row of `width` numbers for each environment. */
typedef struct TandemRows {
  double* data;
  int32_t width;
} TandemRows;

/* Host memory, owned by the host, that outlives the batch. A call touches only its range's rows. */
typedef struct TandemPhysicsArrays {
  size_t struct_size;
  TandemRows qpos, qvel; /* read by reset; written by step */
  TandemRows parameters; /* read by reset */
  TandemRows ctrl;       /* read by both; a column for each actuator */
  TandemRows wrenches;   /* read by both */
  TandemRows forces;     /* written by both; a column for each actuator; NaN if not known */
  TandemRows frames;     /* written by both */
  TandemRows contacts;   /* written by both */
  uint8_t* diverged;     /* written by both. 1: the rows above mean nothing until a reset */
  /* Since 1.1. Written by both, from the state after the last substep. */
  TandemRows sensors;
  TandemRows motors; /* read by both; it has no columns unless the batch has `motors` */
} TandemPhysicsArrays;

typedef struct TandemBatchArgs {
  size_t struct_size;
  int32_t envs;
  int32_t workers; /* TandemRange.worker stays below this, as do the engine's own threads */
  double timestep;
  int32_t servo_count, parameter_count, pushed_body_count, frame_count, contact_count;
  const TandemServo* servos;
  const TandemParameter* parameters; /* the columns of `arrays->parameters` */
  const int32_t* pushed_bodies;      /* of `arrays->wrenches` */
  const TandemFrame* frames;         /* of `arrays->frames` */
  const TandemContactPair* contacts; /* of `arrays->contacts` */
  const TandemPhysicsArrays* arrays;

  /* Since 1.1. NULL, or a flag for each servo. 1: it exerts ctrl - kd qdot, within its limit of
   * torque alone. Its kp is 0, and does not vary. */
  const uint8_t* servo_takes_torque;
  int32_t sensor_count;
  const int32_t* sensors;    /* of `arrays->sensors`, each as wide as the sensor */
  const TandemMotor* motors; /* NULL, or one for each servo */
  int32_t step_reads_qvel;   /* 1: the host may change qvel between steps */
} TandemBatchArgs;

/* The host refuses a task that needs a missing capability before it creates a batch. */
enum {
  /* reset and step get the whole batch, one call at a time, and use the engine's own threads. */
  TANDEM_PHYSICS_THREADS_ITSELF = 1 << 0,
  TANDEM_PHYSICS_CONTACTS = 1 << 1,
  TANDEM_PHYSICS_PUSHES = 1 << 2,
  /* Since 1.1. */
  TANDEM_PHYSICS_TORQUE_SERVOS = 1 << 3,
  TANDEM_PHYSICS_SENSORS = 1 << 4, /* without it, the host has "mujoco" compute them */
  TANDEM_PHYSICS_MOTORS = 1 << 5,
  TANDEM_PHYSICS_STEP_READS_QVEL = 1 << 6
};

typedef struct TandemPhysicsApi {
  size_t struct_size;
  uint64_t capabilities;
  uint64_t fields; /* bit f is set if TandemField f may vary between environments */

  TandemStatus (*load_model)(const TandemModelArgs* args, TandemModel** model, TandemError* error);
  /* Called after the model's batches are destroyed. */
  void (*destroy_model)(TandemModel* model);
  /* Owned by the model. */
  const TandemModelInfo* (*describe)(const TandemModel* model);
  /* The parameter's value in the model. The gains of an actuator that is no servo are 0. */
  double (*nominal)(const TandemModel* model, TandemParameter parameter);
  /* Optional; the default is 1. Every range starts at a multiple of this, and ends at one or at the
   * end of the batch. */
  int32_t (*lanes)(const TandemModel* model);
  /* Optional. About how much memory create_batch would take. `args->arrays` is NULL. */
  uint64_t (*batch_bytes)(const TandemModel* model, const TandemBatchArgs* args);

  /* Every environment is reset, or the batch restored, before the first step. */
  TandemStatus (*create_batch)(const TandemModel* model, const TandemBatchArgs* args,
                               TandemBatch** batch, TandemError* error);
  void (*destroy_batch)(TandemBatch* batch);

  /* reset and step run concurrently on disjoint ranges, on the calling thread. An environment's
   * result depends on neither its range nor its worker. Divergence is no error. */

  /* Starts each environment e of the range with mask[e] != 0 afresh from its rows. */
  TandemStatus (*reset)(TandemBatch* batch, TandemRange range, const uint8_t* mask,
                        TandemError* error);
  /* Advances by `substeps` timesteps, with controls and wrenches held. */
  TandemStatus (*step)(TandemBatch* batch, TandemRange range, int32_t substeps, TandemError* error);

  /* What the batch knows beyond its arrays, such as warm starts. The bytes go into checkpoints, so
   * they carry a version of the plugin's own. `*bytes` is owned by the batch until the next call.
   * The batch forgets whatever it cannot store, so that it goes on as a restored one would. */
  TandemStatus (*save)(TandemBatch* batch, const void** bytes, size_t* size, TandemError* error);
  /* The arrays hold again what they held at `save`. Later steps must repeat exactly. */
  TandemStatus (*restore)(TandemBatch* batch, const void* bytes, size_t size, TandemError* error);
} TandemPhysicsApi;

#ifdef __cplusplus
}
#endif
#endif /* TANDEM_ABI_PHYSICS_H_ */
