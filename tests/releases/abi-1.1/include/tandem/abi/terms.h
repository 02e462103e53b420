/* Term plugins: the small named functions that a task file lists.
 *
 * One control step runs, in order: the actions, events, physics, commands, terminations, rewards,
 * `resample` of the commands, observations. An environment whose episode ended then gets its home
 * state and nominal parameters, `place` of the commands, `reset` of the action and events, a
 * physics reset, `reset` of the other terms, and fresh observations.
 *
 *   kind           `run` writes
 *   action         physics->ctrl, from `action`; `width` is the number of actions. The host
 *                  applies "delay_seconds" for the engine alone, unless the term reads that key
 *   event          its own columns of physics->wrenches, which the host sums for each body;
 *                  `reset` may also write qpos, qvel, parameters and motors
 *   command        `width` outputs, which `reset` writes too, and which persist between steps
 *   termination    one output: not 0 ends the episode, and NaN counts as divergence
 *   reward         one output, before its weight
 *   observation    `width` outputs, before noise and scale
 *   curriculum     nothing but its state; `merge` acts on that
 *
 * A term is constant once created. What changes lives in `state` and `shared`, which the host
 * owns and checkpoints. A later version of a term may append to both: columns that a checkpoint
 * lacks start at zero. */
#ifndef TANDEM_ABI_TERMS_H_
#define TANDEM_ABI_TERMS_H_

#include "tandem/abi/physics.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TandemTerm TandemTerm;

/* Since 1.1. What a joint's control is. */
typedef int32_t TandemDrive;
enum {
  TANDEM_DRIVE_POSITION = 0, /* a target: the torque is kp (ctrl - q) - kd qdot */
  TANDEM_DRIVE_VELOCITY = 1, /* kd times a target: the torque is ctrl - kd qdot */
  TANDEM_DRIVE_TORQUE = 2
};

/* An entity: the robot that the policy drives, or another part of the model that the task names.
 * Lists follow the task's joint order. A joint that the policy does not drive has actuator -1. */
typedef struct TandemRobot {
  size_t struct_size;
  double control_dt;
  int32_t base_body, base_qpos, base_qvel; /* of the free joint; -1 if the robot has none */
  int32_t joint_count;
  const int32_t *joints, *qpos, *qvel, *actuators;
  const double* default_pos;
  TandemMirror mirror; /* of the joints */

  /* Since 1.1. */
  int32_t root_body;            /* its topmost body, whether that is free or fixed */
  const TandemDrive* drives;    /* valid for the terms that are created after the actions */
  const double* velocity_range; /* [joints, 2]; that of a <velocity> actuator, or infinite */
} TandemRobot;

/* What a term may look up and ask for while it is created. `model` and `robot` outlive the term.
 * Where a function takes `key`, its errors point at that setting. */
typedef struct TandemTermSetup {
  size_t struct_size;
  const char* kind;
  const char* name;
  const TandemSettings* settings;
  const TandemModelInfo* model;
  const TandemRobot* robot;
  int32_t action_width; /* 0 for commands and actions, which are created first */

  void* context;
  TandemStatus (*object)(void* context, const char* key, TandemObjectType type, const char* name,
                         int32_t* object, TandemError* error);
  /* Each of these gives the first column of what it asks for, in the array that it is named after.
   * A frame is a body, site or geom, searched in that order unless prefixed as in "geom:FL". */
  TandemStatus (*frame)(void* context, const char* key, const char* name, int32_t* column,
                        TandemError* error);
  TandemStatus (*contact)(void* context, TandemContactPair pair, int32_t* column,
                          TandemError* error);
  TandemStatus (*wrench)(void* context, int32_t body, int32_t* column, TandemError* error);
  TandemStatus (*parameter)(void* context, TandemParameter parameter, int32_t* column,
                            TandemError* error);
  /* The command that the task lists under `label`. The term inherits what the command publishes. */
  TandemStatus (*command)(void* context, const char* key, const char* label, int32_t* column,
                          int32_t* width, TandemError* error);
  /* States a fact that a deployed controller needs. It goes into policy.json: an action's at the
   * top level, an observation's into its own entry. */
  TandemStatus (*publish)(void* context, const char* key, TandemValueType type, TandemValue value,
                          TandemError* error);

  /* The mirrors of the actions and of all commands' columns. They are valid while the term is
   * created. A column whose mirror is not known has the source -1. */
  TandemMirror action_mirror, command_mirror;
  const char* model_path; /* the MJCF file that is simulated */

  /* Since 1.1. */
  const char* ground; /* the geom that the task's "ground" names, or NULL */
  /* The lowest and highest value that the events so far can give a column of `parameters`; at first
   * its nominal value twice. An event that varies the column updates both while it is created. */
  double* (*parameter_range)(void* context, int32_t column);
  /* "robot", or one of the task's "entities". It outlives the term. */
  TandemStatus (*entity)(void* context, const char* key, const char* name,
                         const TandemRobot** entity, TandemError* error);
  /* The columns of a call's `action` that one action term reads. A task's only one has the label
   * "action". */
  TandemStatus (*action)(void* context, const char* key, const char* label, int32_t* column,
                         int32_t* width, TandemError* error);
  /* The entity that the setting "entity" names, with the joints that the setting "joints" selects.
   * It outlives the term. */
  TandemStatus (*joints)(void* context, const TandemRobot** joints, TandemError* error);
  /* For an action: the joints whose controls it writes. One that does not say drives the position
   * of all of the robot's. */
  TandemStatus (*drive)(void* context, const TandemRobot* joints, TandemDrive drive,
                        TandemError* error);
  /* The columns of one of the model's sensors in `physics->sensors`. */
  TandemStatus (*sensor)(void* context, const char* key, const char* name, int32_t* column,
                         int32_t* width, TandemError* error);
  const char* user_code; /* what `--terms` names, or NULL. No file can set it */
  /* The first of an actuator's columns in `physics->motors`. */
  TandemStatus (*motor)(void* context, int32_t actuator, int32_t* column, TandemError* error);
  /* For an event whose `run` writes qvel. */
  TandemStatus (*write_qvel)(void* context, TandemError* error);
  /* The task's variants, which may be none. Any term but an action or a curriculum is created once
   * for each that has it, with that one's model, and then runs on its environments alone. */
  TandemNames variants;
  int32_t variant;
} TandemTermSetup;

/* Bits of a term's `flags`. */
enum {
  TANDEM_TERM_NO_MERGE = 1,    /* `merge` does nothing, so ranks need not average after it */
  TANDEM_TERM_COSTLY_CALLS = 2 /* a call has a large fixed cost, so ranges should be few */
};

typedef struct TandemTermInfo {
  size_t struct_size;
  int32_t width;
  int32_t state_width;  /* floats for each environment; zero at first, and kept across episodes */
  int32_t shared_width; /* doubles for all environments together; zero at first */
  TandemMirror mirror;  /* of the actions, or of a command's or an observation's outputs */

  /* Since 1.1. */
  uint64_t flags;
  int32_t shape[3]; /* of outputs that form a row-major grid: its extents, then zeros */
} TandemTermInfo;

/* Arrays have a row for each environment of the run. Touch only the range's rows. */
typedef struct TandemTermCall {
  size_t struct_size;
  TandemRange range;
  uint64_t random_key; /* random numbers are a function of this, the environment and `step` alone */
  uint64_t step;       /* control steps since the run began */

  const TandemPhysicsArrays* physics;
  int32_t action_width, command_width;
  /* Zero after a reset. For an action term, they begin at its own first column, and it reads only
   * its own `width` of each row. */
  const float *action, *previous_action;
  const float* commands;
  const int32_t* episode_step; /* physics has advanced this many control steps in the episode */
  const uint8_t* end;          /* TANDEM_END_*; valid for rewards, curricula, `place`, `reset` */

  float* output; /* environment e writes at output + e * output_stride */
  int32_t output_stride;
  float* state;
  double* shared; /* written only by `merge` */

  int32_t reward_count;
  double* reward_weights; /* the task's own when `merge` begins; written only by `merge` */
  int32_t evaluating;     /* 1: a policy is being scored, so start episodes with no curriculum */

  /* Since 1.1. From 0 to 1: the share of its randomisation that an event leaves out, because the
   * task's curriculum has not yet reached it. */
  double randomisation_withheld;
} TandemTermCall;

typedef struct TandemTermApi {
  size_t struct_size;
  TandemStatus (*create)(const TandemTermSetup* setup, TandemTerm** term, TandemError* error);
  void (*destroy)(TandemTerm* term);
  /* Owned by the term. */
  const TandemTermInfo* (*describe)(const TandemTerm* term);

  /* Both are optional, run concurrently on disjoint ranges, and do not allocate. */
  TandemStatus (*run)(const TandemTerm* term, const TandemTermCall* call, TandemError* error);
  TandemStatus (*reset)(const TandemTerm* term, const TandemTermCall* call, TandemError* error);
  /* Optional. Runs alone, over all of this rank's environments that have the term, before each
   * rollout. If other ranks collect too, `shared` and the reward weights then become their means
   * over the ranks. */
  TandemStatus (*merge)(const TandemTerm* term, const TandemTermCall* call, TandemError* error);
  /* Optional, for a command that chooses where an episode starts. It runs as `reset` does, and may
   * write qpos, qvel, ctrl and its state, but has no output. */
  TandemStatus (*place)(const TandemTerm* term, const TandemTermCall* call, TandemError* error);
  /* Since 1.1. Optional, for a command that draws new values. It runs as `run` does, but after the
   * rewards, so that a step is scored on the command that the policy saw. */
  TandemStatus (*resample)(const TandemTerm* term, const TandemTermCall* call, TandemError* error);
} TandemTermApi;

#ifdef __cplusplus
}
#endif
#endif /* TANDEM_ABI_TERMS_H_ */
