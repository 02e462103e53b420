/* Tandem's C API, for programs that embed it. Link Tandem::tandem.
 *
 * The rules of tandem/abi/plugin.h hold here too. An object is used by one thread at a time, and
 * different objects may be used at once. Plugins are found as the `tandem` program finds them. */
#ifndef TANDEM_TANDEM_H_
#define TANDEM_TANDEM_H_

#include "tandem/abi/physics.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The release, as in "0.1.0". */
const char* tandem_version(void);

/* Since 1.1. Later warnings wait for `tandem_take_warning`, and are no longer printed. */
void tandem_collect_warnings(void);
/* Moves the oldest waiting warning of the process into `warning`. Returns 0 if there is none. */
int32_t tandem_take_warning(TandemError* warning);

/* A run manifest and changes to it. Each call reads the keys that apply to it. */
typedef struct TandemOptions {
  size_t struct_size;
  const char* manifest; /* a file; NULL: the defaults */
  size_t setting_count;
  const char* const* settings; /* each as `--set` takes it, such as "physics.plugin=mujoco" */
} TandemOptions;

/* ---- A model in a physics plugin, with its own actuators and timestep ---- */

typedef struct TandemSimulation TandemSimulation;

typedef struct TandemSimulationInfo {
  size_t struct_size;
  const char* sim; /* the engine's name */
  int32_t envs;
  const TandemModelInfo* model;
  const TandemPhysicsArrays* arrays; /* the caller writes qpos, qvel and ctrl between calls */
} TandemSimulationInfo;

/* Reads "envs" (1 by default), "threads" and "physics". Every environment starts at the model's
 * home state. `options` may be NULL, here and below. */
TandemStatus tandem_simulation_create(const char* model, const TandemOptions* options,
                                      TandemSimulation** simulation, TandemError* error);
void tandem_simulation_destroy(TandemSimulation* simulation);
/* Owned by the simulation, as is all that it points to. */
const TandemSimulationInfo* tandem_simulation_describe(const TandemSimulation* simulation);
/* Starts each environment e with mask[e] != 0 afresh from its rows. NULL stands for all. */
TandemStatus tandem_simulation_reset(TandemSimulation* simulation, const uint8_t* mask,
                                     TandemError* error);
TandemStatus tandem_simulation_step(TandemSimulation* simulation, int32_t substeps,
                                    TandemError* error);

/* ---- A task's environments, which reset themselves in the step that ends an episode ---- */

typedef struct TandemEnv TandemEnv;

typedef struct TandemEnvInfo {
  size_t struct_size;
  const char* sim;
  const char* task;
  const char* policy; /* the text of policy.json for a policy trained here */
  int32_t envs, observation_width, critic_observation_width, action_width;
  int32_t episode_steps; /* the time limit */
  double control_dt;
  /* Since 1.1. The observation groups other than "actor" and "critic". */
  size_t group_count;
  const char* const* group_names;
  const int32_t* group_widths;
  /* Since 1.1. A JSON object of where names lie in a TandemEnvState. "joints" has each one's
   * [qpos, qvel] column; "commands" each one's [column, width]; "rewards" and "scores" list labels.
   * "frames" has a column, and "contacts" columns to sum, for each name of the setting "watch". */
  const char* layout;
} TandemEnvInfo;

/* The caller's compact arrays, with a row for each environment. NULL leaves one out. */
typedef struct TandemEnvOutputs {
  size_t struct_size;
  float *observation, *critic_observation; /* after any reset */
  /* Written by a step alone. */
  float* reward;
  uint8_t* end;                                        /* TANDEM_END_* */
  float *final_observation, *final_critic_observation; /* before any reset */
  /* Since 1.1. NULL, or an array for each of the info's groups: after any reset, and before it. */
  float *const *groups, *const *final_groups;
} TandemEnvOutputs;

typedef struct TandemEnvResetArgs {
  size_t struct_size;
  /* NULL: the run's seed at first; later, new episodes that go on with the same random numbers
   * and curricula. */
  const uint64_t* seed;
  int32_t stagger; /* 1: first episodes are cut short at random, to spread their time limits */
  const TandemEnvOutputs* outputs;
  /* Since 1.1. NULL, or which of the running environments begin anew. It excludes `seed`. */
  const uint8_t* mask;
} TandemEnvResetArgs;

/* Since 1.1. Arrays with a row for each environment, valid until the next reset or step. */
typedef struct TandemEnvState {
  size_t struct_size;
  const TandemPhysicsArrays* physics; /* after any reset, as are the next two */
  const float* commands;
  const int32_t* episode_step;
  const float *reward_terms, *scores; /* of the last step; the terms are weighted, per second */
} TandemEnvState;

/* Reads "task", "preset", "envs" (1 by default), "seed", "threads" and "physics"; and since 1.1,
 * "terms", "viewer", and the lists of names "watch.frames" and "watch.contacts". */
TandemStatus tandem_env_create(const TandemOptions* options, TandemEnv** env, TandemError* error);
void tandem_env_destroy(TandemEnv* env);
/* Owned by the environment. */
const TandemEnvInfo* tandem_env_describe(const TandemEnv* env);
/* Call it before the first step, and after a step that failed. */
TandemStatus tandem_env_reset(TandemEnv* env, const TandemEnvResetArgs* args, TandemError* error);
TandemStatus tandem_env_step(TandemEnv* env, const float* actions, const TandemEnvOutputs* outputs,
                             TandemError* error);
/* A JSON object of the rewards, scores and episodes since the last call. It is valid until the
 * next. */
TandemStatus tandem_env_metrics(TandemEnv* env, const char** json, TandemError* error);

/* Since 1.1. The state is owned by the environment. */
TandemStatus tandem_env_state(TandemEnv* env, const TandemEnvState** state, TandemError* error);
/* Since 1.1. From the next step or reset on, a command has these values, a row for each
 * environment, where `mask` is NULL or not 0. NULL values release it at its term's next draw. */
TandemStatus tandem_env_hold_command(TandemEnv* env, const char* label, const float* values,
                                     const uint8_t* mask, TandemError* error);
/* Since 1.1. Draws one environment: RGB, from the bottom row up, valid until the next call. */
TandemStatus tandem_env_render(TandemEnv* env, int32_t index, const uint8_t** pixels,
                               int32_t* width, int32_t* height, TandemError* error);

/* ---- Training ---- */

typedef struct TandemTrainArgs {
  size_t struct_size;
  const TandemOptions* options; /* with `resume`, it has no manifest */
  const char* run;              /* the run folder */
  int32_t resume;               /* 1: continues that run */
  void* context;
  /* Optional. Gets each iteration's line of metrics.jsonl. Not 0 stops the run. */
  int32_t (*report)(void* context, const char* json);
} TandemTrainArgs;

/* Trains on the calling thread, and writes the run folder with its export. After `report` stopped
 * it, the run is saved and the status is TANDEM_STOPPED. The device "auto" is probed in forked
 * children, so a program that has started threads names its device. */
TandemStatus tandem_train(const TandemTrainArgs* args, TandemError* error);

#ifdef __cplusplus
}
#endif
#endif /* TANDEM_TANDEM_H_ */
