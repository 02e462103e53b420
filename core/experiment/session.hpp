// A request turned into loaded plugins, with every setting checked and nothing large allocated.
#pragma once

#include "env/vector_env.hpp"
#include "experiment/run_config.hpp"
#include "experiment/signature.hpp"
#include "host/machine.hpp"
#include "pipeline/learner.hpp"
#include "pipeline/pipeline_settings.hpp"

namespace tandem {

// The cores and devices available to this rank.
struct RankResources {
  int cores = available_cores();
  int devices_taken = 0;  // by the ranks before it on its machine
  bool has_collectors = false;
};

// docs/clusters.md explains each.
struct ClusterSettings {
  explicit ClusterSettings(const Section& cluster);

  int learners;  // 0: every rank
  int ranks;     // that wrote the manifest; 0: it does not say
  double silence_seconds;
  bool device_sums;
};

// What makes a checkpoint the best: one of the keys that `evaluate` gives.
struct BestSettings {
  explicit BestSettings(const Section& best);

  std::string key;
  bool is_lowest;
  int envs;
};

// The settings that the host reads itself. docs/manifest.md explains each.
struct RunSettings {
  explicit RunSettings(const Section& root, int cores = available_cores());

  // Uses a seed derived for evaluation, so commands and initial states differ from training's.
  EnvOptions evaluation_options(int count) const;

  uint64_t seed;
  int threads;
  ClusterSettings cluster;
  int envs;            // 0: the algorithm chooses
  int64_t iterations;  // -1: the algorithm chooses
  double max_seconds;  // 0: no limit
  std::string init_from, teacher;
  double checkpoint_seconds;
  int64_t checkpoint_iterations;  // 0: none is kept for its iteration
  std::optional<BestSettings> best;
  int checkpoints_kept;
  bool saves_replay;
};

class Session {
 public:
  explicit Session(const Request& request, const RankResources& resources = {});

  FeedLayout feed_layout() const;
  // Every resolved setting, and the versions of what runs.
  Json manifest() const;

  RunConfig config;
  RunSettings settings;
  const Device device;  // first, because a runtime must be loaded by its accelerator
  const Task task;
  Learner learner;
  const PipelineSettings pipeline;
  const Signature signature;

 private:
  Json find_versions() const;
  // Warns if the manifest that was read came from other versions, or from another model file.
  void compare_versions(const Json& recorded) const;

  const Json versions_;
};

}  // namespace tandem
