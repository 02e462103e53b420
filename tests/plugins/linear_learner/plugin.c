/* An algorithm in C99 without LibTorch, so that the host's whole loop runs under sanitizers. Its
 * one weight depends on every column of every rollout, so any difference between runs shows in it.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tandem/abi/algorithm.h"

struct TandemPolicy {
  int observations, actions;
  float weight;
};
struct TandemLearner {
  TandemPlan plan;
  TandemPolicy policy;
  DLDeviceType device;
  int32_t updates_until_failure;
};

static const char* const kMetrics[] = {"weight"};

static TandemStatus create(const TandemLearnerArgs* args, TandemLearner** out, TandemError* error) {
  TandemLearner made = {.plan = {.struct_size = sizeof(TandemPlan),
                                 .envs = args->envs > 0 ? args->envs : 12,
                                 .steps = 8,
                                 .iterations = 4,
                                 .extra_width = 1,
                                 .state_width = 1,
                                 .metrics = {1, NULL, kMetrics},

                                 .staged_rollouts = 3,
                                 .replay_steps = 10,
                                 .warmup_steps = 5,
                                 .batch_rows = 16,
                                 .return_steps = 3,
                                 .gamma = 0.9},
                        .policy = {args->observation_width, args->action_width, 0.5F},
                        .device = args->device->device.device_type};
  int32_t claims_peers = 0; /* it never sums with them */
  const struct {
    const char* key;
    int32_t* value;
  } settings[] = {{"steps", &made.plan.steps},     {"schedule", &made.plan.schedule},
                  {"cycles", &made.plan.cycles},   {"replay_steps", &made.plan.replay_steps},
                  {"claims_peers", &claims_peers}, {"failing_update", &made.updates_until_failure}};
  for (size_t i = 0; i < sizeof(settings) / sizeof(*settings); ++i) {
    const double given = *settings[i].value;
    const TandemValue fallback = {1, &given, NULL};
    const TandemSetting setting = {
        sizeof(setting), settings[i].key, TANDEM_VALUE_INTEGER, &fallback, 0, 1e6, 0, NULL, NULL};
    TandemValue value;
    const TandemStatus status =
        args->settings->read(args->settings->context, &setting, &value, error);
    if (status != TANDEM_OK) return status;
    *settings[i].value = (int32_t)value.numbers[0];
  }
  made.plan.capabilities = claims_peers ? TANDEM_LEARNER_HAS_PEERS : 0;
  made.plan.batches = made.plan.schedule == TANDEM_SCHEDULE_OFF_POLICY ? 2 : 0;
  *out = malloc(sizeof(TandemLearner));
  **out = made;
  return TANDEM_OK;
}
static void destroy(TandemLearner* learner) { free(learner); }
static const TandemPlan* plan(const TandemLearner* learner) { return &learner->plan; }
static TandemStatus start(TandemLearner* learner, const TandemStartArgs* args, TandemError* error) {
  return TANDEM_OK;
}

static TandemStatus update(TandemLearner* learner, const TandemUpdateArgs* args,
                           TandemError* error) {
  if (--learner->updates_until_failure == 0) {
    snprintf(error->message, sizeof(error->message), "the learner gave up");
    return TANDEM_FAILED;
  }
  const TandemExperience* rollout = args->experience;
  const DLTensor columns[] = {rollout->observation, rollout->critic_observation,
                              rollout->action,      rollout->extra,
                              rollout->reward,      rollout->next_observation};
  double sum = 0;
  for (size_t i = 0; i < sizeof(columns) / sizeof(*columns); ++i) {
    int64_t count = 1;
    for (int axis = 0; axis < columns[i].ndim; ++axis) count *= columns[i].shape[axis];
    for (int64_t j = 0; j < count; ++j) sum += ((const float*)columns[i].data)[j];
    if (columns[i].device.device_type != learner->device || !isfinite(sum) || sum == 0) {
      snprintf(error->message, sizeof(error->message), "column %zu did not arrive", i);
      return TANDEM_FAILED;
    }
  }
  args->metrics[0] = learner->policy.weight = (float)sin(sum + learner->policy.weight);
  return args->should_stop(args->context) ? TANDEM_STOPPED : TANDEM_OK;
}

static TandemStatus snapshot(TandemLearner* learner, TandemPolicy** policy, TandemError* error) {
  *policy = malloc(sizeof(TandemPolicy));
  **policy = learner->policy;
  return TANDEM_OK;
}
static void release(TandemPolicy* policy) { free(policy); }

static TandemStatus act(const TandemPolicy* policy, const TandemActArgs* args, TandemError* error) {
  for (ptrdiff_t env = args->range.first; env < args->range.first + args->range.count; ++env) {
    const float* observation = args->observation + env * policy->observations;
    args->extra[env] = args->state[env] = args->state[env] / 2 + observation[0];
    for (int i = 0; i < policy->actions; ++i) {
      args->action[env * policy->actions + i] = policy->weight * sinf(args->state[env] + (float)i);
    }
  }
  return TANDEM_OK;
}

static DLTensor weight(TandemLearner* learner) {
  return (DLTensor){&learner->policy.weight, {kDLCPU, 0}, 0, {kDLFloat, 32, 1}, NULL, NULL, 0};
}
static TandemStatus save(TandemLearner* learner, const TandemArchive* archive, TandemPart part,
                         TandemError* error) {
  const DLTensor tensor = weight(learner);
  return archive->transfer(archive->context, "weight", &tensor, error);
}
static TandemStatus load(TandemLearner* learner, const TandemArchive* archive, TandemPart part,
                         TandemError* error) {
  return save(learner, archive, part, error);
}

/* action = weight * leaky_relu(obs[:, :actions]): it uses each kind of attribute. */
static TandemStatus export_onnx(TandemLearner* learner, const TandemOnnxBuilder* builder,
                                TandemError* error) {
  const char* const names[] = {"obs", "columns", "front", "bent", "weight", "action"};
  double columns[64];
  const double one = 1;
  const double slope = 0.25;
  for (int i = 0; i < learner->policy.actions; ++i) columns[i] = i;
  const TandemOnnxAttribute attributes[] = {{"value_ints",
                                             TANDEM_VALUE_INTEGER | TANDEM_VALUE_LIST,
                                             {(size_t)learner->policy.actions, columns, NULL}},
                                            {"axis", TANDEM_VALUE_INTEGER, {1, &one, NULL}},
                                            {"alpha", TANDEM_VALUE_NUMBER, {1, &slope, NULL}}};
  const struct {
    const char* op;
    int first_input, inputs, output;
  } nodes[] = {
      {"Constant", 0, 0, 1}, {"Gather", 0, 2, 2}, {"LeakyRelu", 2, 1, 3}, {"Mul", 3, 2, 5}};

  const DLTensor tensor = weight(learner);
  TandemStatus status = builder->constant(builder->context, "weight", &tensor, error);
  for (int i = 0; i < 4 && status == TANDEM_OK; ++i) {
    const TandemValue inputs = {(size_t)nodes[i].inputs, NULL, names + nodes[i].first_input};
    const TandemValue outputs = {1, NULL, names + nodes[i].output};
    status = builder->node(builder->context, nodes[i].op, inputs, outputs, attributes + i,
                           i < 3 ? 1 : 0, error);
  }
  return status;
}

static const TandemAlgorithmApi kApi = {sizeof(kApi), create, destroy,  plan,        start,
                                        update,       NULL,   snapshot, release,     act,
                                        NULL,         save,   load,     export_onnx, NULL};

static const void* find(const char* kind, const char* name) { return &kApi; }

const TandemPlugin* tandem_plugin(const TandemHost* host, TandemError* error) {
  static const TandemPlugin plugin = {sizeof(plugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR, find};
  return &plugin;
}
