/* A physics engine for one pendulum that swings about the y axis, with an optional motor. It reads
 * that much of MJCF, and refuses the rest. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tandem/abi/physics.h"

enum { kNameSize = 64, kMaxBytes = 1 << 16 };

struct TandemModel {
  TandemModelInfo info;
  char joint[kNameSize];
  const char* joint_name;
  double gravity[3], axis[3], centre[3], inertia[3], mass, damping;
};

struct TandemBatch {
  const TandemModel* model;
  TandemPhysicsArrays arrays;
  double timestep;
  TandemServo servo; /* its actuator is -1 if the motor is left as it is */
};

static TandemStatus fail(TandemStatus status, TandemError* error, const char* where,
                         const char* problem, const char* what) {
  snprintf(error->message, sizeof(error->message), "%s: %s%s", where, problem, what);
  return status;
}

/* ---- The model ---- */

/* Returns 0 for an attribute that this engine cannot honour. `key` is "element@attribute". */
static int read_attribute(TandemModel* m, const char* key, const char* text) {
  const struct {
    const char* key;
    double* values;
    int count;
  } numbers[] = {{"option@timestep", &m->info.timestep, 1},
                 {"option@gravity", m->gravity, 3},
                 {"joint@axis", m->axis, 3},
                 {"joint@damping", &m->damping, 1},
                 {"inertial@pos", m->centre, 3},
                 {"inertial@mass", &m->mass, 1},
                 {"inertial@diaginertia", m->inertia, 3}};
  for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); ++i) {
    double found[3];
    if (strcmp(key, numbers[i].key) != 0) continue;
    if (sscanf(text, "%lf %lf %lf", found, found + 1, found + 2) != numbers[i].count) return 0;
    memcpy(numbers[i].values, found, sizeof(double) * (size_t)numbers[i].count);
    return 1;
  }
  if (strcmp(key, "joint@name") == 0) return snprintf(m->joint, kNameSize, "%s", text) < kNameSize;
  /* These change nothing that is simulated or reported here. */
  return strcmp(key, "mujoco@model") == 0 || strcmp(key, "compiler@angle") == 0 ||
         strcmp(key, "body@pos") == 0 || strcmp(key, "motor@joint") == 0;
}

static TandemStatus parse(TandemModel* m, const char* path, const char* at, TandemError* error) {
  static const char* const kLacks = "the pendulum engine cannot simulate ";
  while ((at = strchr(at, '<')) != NULL) {
    char tag[kNameSize], word[kNameSize + 2], name[kNameSize], key[2 * kNameSize], text[256];
    int used = 0;
    if (strncmp(at, "<!--", 4) == 0 && strstr(at, "-->") != NULL) at = strstr(at, "-->");
    if (sscanf(at++, "<%63[a-zA-Z]%n", tag, &used) != 1) continue;
    snprintf(word, sizeof(word), " %s ", tag);
    if (!strstr(" mujoco compiler option worldbody body joint inertial actuator motor ", word)) {
      return fail(TANDEM_UNSUPPORTED, error, path, kLacks, tag);
    }
    m->info.bodies.count += strcmp(tag, "body") == 0;
    m->info.joints.count += strcmp(tag, "joint") == 0;
    m->info.actuators.count += strcmp(tag, "motor") == 0;
    for (at += used - 1;
         sscanf(at, " %63[a-zA-Z_] = %*1['\"]%255[^'\"]%n", name, text, &used) == 2 && at[used];
         at += used + 1) {
      snprintf(key, sizeof(key), "%s@%s", tag, name);
      if (!read_attribute(m, key, text)) return fail(TANDEM_UNSUPPORTED, error, path, kLacks, key);
    }
  }
  const int swings = m->axis[0] == 0 && m->axis[1] > 0 && m->axis[2] == 0 && m->mass > 0;
  if (m->info.bodies.count != 2 || m->info.joints.count != 1 || m->info.actuators.count > 1 ||
      !swings) {
    return fail(TANDEM_UNSUPPORTED, error, path, kLacks,
                "anything but one mass on a hinge about y");
  }
  return TANDEM_OK;
}

static TandemStatus load_model(const TandemModelArgs* args, TandemModel** out, TandemError* error) {
  static const char* const kNames[] = {"world", ""};
  static const int32_t kZeros[] = {0, 0}, kOne = 1, kHinge = TANDEM_JOINT_HINGE;
  static const double kRest = 0, kUnlimited[] = {-INFINITY, INFINITY};
  char text[kMaxBytes];
  FILE* file = fopen(args->path, "rb");
  if (file == NULL) return fail(TANDEM_BAD_INPUT, error, args->path, "cannot open it", "");
  const size_t size = fread(text, 1, sizeof(text), file);
  fclose(file);
  if (size == sizeof(text)) return fail(TANDEM_UNSUPPORTED, error, args->path, "over 64 KiB", "");
  text[size] = '\0';

  TandemModel* m = malloc(sizeof(*m));
  if (m == NULL) return fail(TANDEM_OUT_OF_MEMORY, error, args->path, "out of memory", "");
  *m = (TandemModel){.joint_name = m->joint, .gravity = {0, 0, -9.81}};
  m->info = (TandemModelInfo){.struct_size = sizeof(TandemModelInfo),
                              .timestep = 0.002,
                              .nq = 1,
                              .nv = 1,
                              .bodies = {1, kNames},
                              .joints = {0, &m->joint_name},
                              .actuators = {0, kNames + 1},
                              .body_parent = kZeros,
                              .joint_body = &kOne,
                              .joint_type = &kHinge,
                              .joint_qpos = kZeros,
                              .joint_qvel = kZeros,
                              .joint_range = kUnlimited,
                              .actuator_joint = kZeros,
                              .home_qpos = &kRest,
                              .home_qvel = &kRest,
                              .home_ctrl = &kRest};
  const TandemStatus status = parse(m, args->path, text, error);
  if (status == TANDEM_OK) {
    *out = m;
  } else {
    free(m);
  }
  return status;
}

static void destroy_model(TandemModel* model) { free(model); }
static const TandemModelInfo* describe(const TandemModel* model) { return &model->info; }
/* No field may vary here, so the host asks only for a motor's gains. */
static double nominal(const TandemModel* model, TandemParameter parameter) { return 0; }

/* ---- Batches ---- */

static TandemStatus create_batch(const TandemModel* model, const TandemBatchArgs* args,
                                 TandemBatch** out, TandemError* error) {
  if (args->frame_count > 0) {
    return fail(TANDEM_UNSUPPORTED, error, "the pendulum engine", "it reports no frames", "");
  }
  *out = malloc(sizeof(TandemBatch));
  if (*out == NULL) return fail(TANDEM_OUT_OF_MEMORY, error, "the batch", "out of memory", "");
  **out = (TandemBatch){.model = model, .timestep = args->timestep, .servo = {.actuator = -1}};
  /* An older host's struct is shorter, and a newer one's longer. */
  const size_t size = args->arrays->struct_size;
  memcpy(&(*out)->arrays, args->arrays,
         size < sizeof((*out)->arrays) ? size : sizeof((*out)->arrays));
  if (args->servo_count > 0) (*out)->servo = args->servos[0];
  return TANDEM_OK;
}

static void destroy_batch(TandemBatch* batch) { free(batch); }

/* Writes the motor's torque, and returns it. */
static double drive(const TandemBatch* batch, int env) {
  const TandemPhysicsArrays* rows = &batch->arrays;
  if (rows->ctrl.width == 0) return 0;
  const TandemServo* servo = &batch->servo;
  const double ctrl = rows->ctrl.data[env];
  const double pull = servo->kp * (ctrl - rows->qpos.data[env]) - servo->kd * rows->qvel.data[env];
  return rows->forces.data[env] = servo->actuator < 0 ? ctrl : pull;
}

/* Semi-implicit Euler. With no substeps, it only refreshes the outputs. */
static void advance(const TandemBatch* batch, int env, int substeps) {
  const TandemModel* m = batch->model;
  const double x = m->centre[0], z = m->centre[2];
  const double inertia = m->inertia[1] + m->mass * (x * x + z * z);
  double* angle = &batch->arrays.qpos.data[env];
  double* speed = &batch->arrays.qvel.data[env];
  if (substeps == 0) drive(batch, env);
  for (int i = 0; i < substeps; ++i) {
    const double c = cos(*angle), s = sin(*angle);
    const double weight =
        m->mass * ((c * z - s * x) * m->gravity[0] - (c * x + s * z) * m->gravity[2]);
    *speed += batch->timestep * (weight + drive(batch, env) - m->damping * *speed) / inertia;
    *angle += batch->timestep * *speed;
  }
  batch->arrays.diverged[env] = !(fabs(*angle) + fabs(*speed) < 1e10);
}

static TandemStatus reset(TandemBatch* batch, TandemRange range, const uint8_t* mask,
                          TandemError* error) {
  for (int env = range.first; env < range.first + range.count; ++env) {
    if (mask[env]) advance(batch, env, 0);
  }
  return TANDEM_OK;
}

static TandemStatus step(TandemBatch* batch, TandemRange range, int32_t substeps,
                         TandemError* error) {
  for (int env = range.first; env < range.first + range.count; ++env) advance(batch, env, substeps);
  return TANDEM_OK;
}

/* The host's arrays are the whole state, so there is nothing more to keep. */
static TandemStatus save(TandemBatch* batch, const void** bytes, size_t* size, TandemError* error) {
  *bytes = "";
  *size = 0;
  return TANDEM_OK;
}
static TandemStatus restore(TandemBatch* batch, const void* bytes, size_t size,
                            TandemError* error) {
  return TANDEM_OK;
}

static const void* find(const char* kind, const char* name) {
  static const TandemPhysicsApi api = {.struct_size = sizeof(api),
                                       .load_model = load_model,
                                       .destroy_model = destroy_model,
                                       .describe = describe,
                                       .nominal = nominal,
                                       .create_batch = create_batch,
                                       .destroy_batch = destroy_batch,
                                       .reset = reset,
                                       .step = step,
                                       .save = save,
                                       .restore = restore};
  return strcmp(kind, "physics") == 0 && strcmp(name, "pendulum") == 0 ? &api : NULL;
}

const TandemPlugin* tandem_plugin(const TandemHost* host, TandemError* error) {
  static const TandemPlugin plugin = {.struct_size = sizeof(plugin),
                                      .abi_major = TANDEM_ABI_MAJOR,
                                      .abi_minor = TANDEM_ABI_MINOR,
                                      .find = find};
  return &plugin;
}
