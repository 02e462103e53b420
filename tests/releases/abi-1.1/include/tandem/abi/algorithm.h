/* Algorithm plugins: a learner that improves weights, and immutable policies that act with them.
 * The host owns the schedule, the environments and every buffer of experience.
 *
 * A learner's functions are called on one thread, to which its stream is bound. Randomness comes
 * from the seed and from counters that `save` stores, so that a resumed run repeats exactly. */
#ifndef TANDEM_ABI_ALGORITHM_H_
#define TANDEM_ABI_ALGORITHM_H_

#include "tandem/abi/accelerator.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TandemLearner TandemLearner;
typedef struct TandemPolicy TandemPolicy;

/* ---- Setting up ---- */

/* Since 1.1. One term's columns in a group: `history` frames of `width` values, oldest first. */
typedef struct TandemObservedTerm {
  size_t struct_size;
  const char* label;
  int32_t column, width, history;
  int32_t shape[3]; /* of a frame that is a row-major grid: its extents, then zeros */
} TandemObservedTerm;

/* Since 1.1. A named vector of observations. */
typedef struct TandemObservationGroup {
  size_t struct_size;
  const char* name;
  int32_t width;
  TandemMirror mirror;
  size_t term_count;
  const TandemObservedTerm* const* terms; /* in the order of their columns */
} TandemObservationGroup;

typedef struct TandemLearnerArgs {
  size_t struct_size;
  const TandemSettings* settings; /* the run manifest's "algorithm" */
  const char* preset;             /* "reference": published defaults; any other: the fastest */
  uint64_t seed;
  int32_t envs; /* 0: the algorithm chooses */
  int32_t observation_width, critic_observation_width, action_width;
  const TandemDeviceInfo* device; /* outlives the learner */
  TandemMirror observation_mirror, critic_observation_mirror, action_mirror;
  const char* mirror_problem; /* why the task has no mirrors, and the fix; NULL if it has them */

  /* Since 1.1. All of the task's groups: "actor", on which a policy acts, "critic", then others. */
  size_t group_count;
  const TandemObservationGroup* const* groups;
  double control_dt; /* a step's reward is this times the task's weighted terms */
} TandemLearnerArgs;

/* A host refuses a schedule that it does not have. */
typedef int32_t TandemSchedule;
enum {
  TANDEM_SCHEDULE_ON_POLICY = 0,       /* a rollout by the newest policy, then an update */
  TANDEM_SCHEDULE_ASYNC_ON_POLICY = 1, /* rollouts by recent policies, collected during updates */
  TANDEM_SCHEDULE_OFF_POLICY = 2       /* updates on rows sampled from replay */
};

/* Bits of a plan's `capabilities`. */
enum { TANDEM_LEARNER_HAS_PEERS = 1 /* given TandemPeers, it keeps their weights equal */ };

/* What a learner asks of the host. A cycle is a rollout and, after any warm-up, one `update`. An
 * iteration is some cycles, a line of metrics and a state that can be saved. */
typedef struct TandemPlan {
  size_t struct_size;
  TandemSchedule schedule;
  int32_t envs;
  int32_t steps;           /* collected by each environment in a cycle */
  int32_t cycles;          /* in an iteration; 0 means 1 */
  int64_t iterations;      /* where to stop, unless the user says */
  int32_t extra_width;     /* floats that `act` stores with each step */
  int32_t state_width;     /* floats that `act` keeps for each environment */
  int32_t scratch_width;   /* floats that `act` needs for each row */
  uint64_t device_bytes;   /* about the most memory that `start` and `update` will take */
  TandemValue metrics;     /* texts: the names of what `update` reports */
  int32_t inference_width; /* floats that `infer` gives for each row; 0: it is not offered */
  int32_t observes;        /* 1: `observe` is to be called; not for the synchronous schedule */

  /* Asynchronous on-policy only. */
  int32_t staged_rollouts; /* the most that an update gets side by side, newest last */

  /* Off-policy only. */
  int32_t replay_steps, warmup_steps; /* for each environment */
  int32_t batches, batch_rows;        /* sampled for an update */
  int32_t return_steps;               /* the n of n-step returns, discounted by `gamma` */
  double gamma;

  uint64_t capabilities;

  /* Since 1.1. Texts: the groups that experience holds besides "actor", and the groups, with or
   * without "actor", whose next observations it holds. If `names_groups` is 0, it holds both for
   * "actor" and "critic". A group that is not held is not computed. */
  int32_t names_groups;
  TandemValue stores, stores_next;
  /* The last three are for the synchronous schedule only. */
  int32_t hidden_width; /* the first floats of `state`, which the host zeroes at each reset */
  int32_t imitates;     /* 1: the run needs a teacher, whose actions come with the experience */
  const char* privileged_group; /* NULL, or one of `stores`, which `act` also gets as it explores */
} TandemPlan;

/* The learners, on this machine or others, that train one set of weights. Each has the same
 * seed, is loaded with rank 0's first state, and sums whatever must agree: gradients, moments,
 * divergences. Each gets the same calls of `observe` and `update`, with experience of its own. */
typedef struct TandemPeers {
  size_t struct_size;
  void* context;
  int32_t rank, ranks;
  /* Replaces a compact tensor by its sum over all ranks: float32 or float64 on the host, or float32
   * in the learner's stream, outside any capture. Every rank makes the same calls in the same
   * order, and gets the same bits. */
  TandemStatus (*sum)(void* context, const DLTensor* tensor, TandemError* error);
} TandemPeers;

/* Everything here outlives the learner. */
typedef struct TandemStartArgs {
  size_t struct_size;
  const TandemAcceleratorApi* accelerator; /* without `capture` if the user turned graphs off */
  TandemDevice* device;
  TandemStream* stream;
  const TandemPeers* peers; /* NULL: it learns alone */
} TandemStartArgs;

/* ---- Learning ---- */

/* Since 1.1. A tensor that the plan does not ask for has `ndim` 0. */
typedef struct TandemGroupTensors {
  const char* name;
  DLTensor observation, next_observation;
} TandemGroupTensors;

/* Compact, read-only device tensors, float32 unless stated, ready in the learner's stream. The
 * first two axes are [steps, envs] for a rollout and [batches, batch_rows] for replay samples.
 * No sample is a diverged step. Observations are raw. */
typedef struct TandemExperience {
  size_t struct_size;
  DLTensor observation, critic_observation;
  DLTensor action; /* as `act` wrote it */
  DLTensor extra;
  DLTensor reward;
  DLTensor end;                                       /* uint8: TANDEM_END_* */
  DLTensor next_observation, next_critic_observation; /* before any reset */
  DLTensor discount; /* replay only: gamma to the number of steps that `reward` sums */

  /* Since 1.1. */
  size_t group_count;
  const TandemGroupTensors* groups; /* in the order of the learner's arguments */
  DLTensor initial_hidden;          /* [envs, hidden_width], as the rollout's first step saw it */
  DLTensor teacher_action;          /* the teacher's, without exploration */
} TandemExperience;

typedef struct TandemUpdateArgs {
  size_t struct_size;
  const TandemExperience* experience;
  double* metrics; /* out: one for each name in the plan */
  void* context;
  /* Poll about every second or more often. If it is not 0, return TANDEM_STOPPED: the host will
   * `load` the learner before it uses it again. */
  int32_t (*should_stop)(void* context);
} TandemUpdateArgs;

/* ---- Acting ---- */

/* Host arrays with a row for each environment of the run. Touch only the range's rows. */
typedef struct TandemActArgs {
  size_t struct_size;
  TandemRange range;
  int32_t explore;     /* 0: the action that the exported policy would take */
  uint64_t random_key; /* noise is a function of this, the environment and `step` alone */
  uint64_t step;
  const float* observation;
  const int32_t* episode_step; /* 0 at an episode's first observation */
  float* action;
  float* extra;
  float* state;            /* zero at first; kept and checkpointed by the host */
  float* scratch;          /* range.count * scratch_width floats, for this call alone */
  const float* inferred;   /* the output of `infer`; NULL: it was not called */
  const float* privileged; /* since 1.1; the plan's `privileged_group`; NULL unless it explores */
} TandemActArgs;

/* Compact float32 device tensors, in the stream that the calling thread is bound to. */
typedef struct TandemInferArgs {
  size_t struct_size;
  const TandemDeviceInfo* device;
  DLTensor observation; /* [rows, observation_width] */
  DLTensor output;      /* [rows, inference_width] */
  /* Since 1.1. [rows, hidden_width], if that is not 0. Give its successor in `output`, for `act` to
   * store. */
  DLTensor hidden;
} TandemInferArgs;

/* ---- Storing ---- */

/* Named, compact tensors in host memory. The host owns the file format. */
typedef struct TandemArchive {
  size_t struct_size;
  void* context;
  /* In `save`, copies the tensor into the archive. In `load`, fills it from the archive, and fails
   * unless name, type and shape match. */
  TandemStatus (*transfer)(void* context, const char* name, const DLTensor* tensor,
                           TandemError* error);
  /* Whether the archive has the name: older releases may have stored less. */
  int32_t (*contains)(void* context, const char* name);
  /* Since 1.1. A stored tensor's extents, valid as long as the archive. Gives `ndim`, or -1 if the
   * archive lacks the name. */
  int32_t (*shape)(void* context, const char* name, const int64_t** extents);
} TandemArchive;

typedef int32_t TandemPart;
enum {
  TANDEM_PART_ALL = 0,
  TANDEM_PART_WEIGHTS = 1, /* networks and normalisers; optimisers and counters stay */
  TANDEM_PART_POLICY = 2   /* at least all that `snapshot` reads */
};

/* Since 1.1. A checkpoint of another run, whose actions mean the same, and whose actor saw this
 * run's inputs or some of them. */
typedef struct TandemWarmStartArgs {
  size_t struct_size;
  const TandemArchive* archive;
  const int32_t* stored_column; /* for each of the actor's inputs; -1 if it is new */
  int32_t same_critic_inputs;
  void* context;
  void (*note)(void* context, const char* sentence); /* tells the user what was done */
} TandemWarmStartArgs;

typedef struct TandemOnnxAttribute {
  const char* name;
  TandemValueType type; /* an integer or a number, or a list of them */
  TandemValue value;
} TandemOnnxAttribute;

/* Builds an ONNX graph, opset 17, from "obs" [batch, observation_width] to "action". */
typedef struct TandemOnnxBuilder {
  size_t struct_size;
  void* context;
  /* Copies a compact float32 or int64 tensor in host memory. */
  TandemStatus (*constant)(void* context, const char* name, const DLTensor* tensor,
                           TandemError* error);
  /* Adds an operator after those that make its inputs. `inputs` and `outputs` are texts. */
  TandemStatus (*node)(void* context, const char* op, TandemValue inputs, TandemValue outputs,
                       const TandemOnnxAttribute* attributes, size_t attribute_count,
                       TandemError* error);
  /* Since 1.1. Adds the input NAME_in and the output NAME_out, both [batch, width], for the next
   * `width` floats of the hidden state. A controller feeds one back to the other, from zero. */
  TandemStatus (*state)(void* context, const char* name, int32_t width, TandemError* error);
} TandemOnnxBuilder;

typedef struct TandemAlgorithmApi {
  size_t struct_size;

  /* Reads the settings and makes the plan, allocating nothing large: the host may still refuse. */
  TandemStatus (*create)(const TandemLearnerArgs* args, TandemLearner** learner,
                         TandemError* error);
  void (*destroy)(TandemLearner* learner);
  /* Owned by the learner. */
  const TandemPlan* (*plan)(const TandemLearner* learner);
  /* Allocates and initialises the weights. Called once, before any function below. */
  TandemStatus (*start)(TandemLearner* learner, const TandemStartArgs* args, TandemError* error);

  /* One cycle's learning. Fails rather than keep weights that are not finite. */
  TandemStatus (*update)(TandemLearner* learner, const TandemUpdateArgs* args, TandemError* error);
  /* Optional, unless the plan asks for it. Sees each rollout once, before its cycle's update. */
  TandemStatus (*observe)(TandemLearner* learner, const TandemExperience* rollout,
                          TandemError* error);

  /* A whole copy of the current policy, which later updates do not change. */
  TandemStatus (*snapshot)(TandemLearner* learner, TandemPolicy** policy, TandemError* error);
  /* Any thread. */
  void (*release)(TandemPolicy* policy);
  /* Runs concurrently with itself and with the learner, on the calling thread, without allocating.
   * A row's result does not depend on its range. */
  TandemStatus (*act)(const TandemPolicy* policy, const TandemActArgs* args, TandemError* error);
  /* Optional, unless the plan offers it. Does the costly part of `act`, such as a network, on the
   * device. One thread calls it, concurrently with the learner and with `act`. */
  TandemStatus (*infer)(const TandemPolicy* policy, const TandemInferArgs* args,
                        TandemError* error);

  TandemStatus (*save)(TandemLearner* learner, const TandemArchive* archive, TandemPart part,
                       TandemError* error);
  TandemStatus (*load)(TandemLearner* learner, const TandemArchive* archive, TandemPart part,
                       TandemError* error);
  /* The policy without exploration, with its normaliser, squashing and clipping. */
  TandemStatus (*export_onnx)(TandemLearner* learner, const TandemOnnxBuilder* builder,
                              TandemError* error);

  /* Since 1.1. Optional. Loads the policy, so that it acts as it did, and whatever else of
   * TANDEM_PART_WEIGHTS fits. Without it the host calls `load`, and refuses new inputs. */
  TandemStatus (*warm_start)(TandemLearner* learner, const TandemWarmStartArgs* args,
                             TandemError* error);
} TandemAlgorithmApi;

#ifdef __cplusplus
}
#endif
#endif /* TANDEM_ABI_ALGORITHM_H_ */
