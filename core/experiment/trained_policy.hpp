// A policy to score or show, in its task: a run's checkpoint, or an export.
#pragma once

#include "experiment/run_folder.hpp"
#include "experiment/session.hpp"

namespace tandem {

class TrainedPolicy {
 public:
  // `path` is a run, a checkpoint or an export. `command` is what to suggest if a checkpoint is
  // damaged.
  static std::unique_ptr<TrainedPolicy> open(const fs::path& path, std::vector<Layer> flags,
                                             const std::string& command);
  virtual ~TrainedPolicy() = default;

  virtual const Catalog& catalog() const = 0;
  virtual const Task& task() const = 0;
  virtual const RunSettings& settings() const = 0;
  // Null if it is not known.
  virtual Json iteration() const = 0;
  // Acts in `env` without exploring. It keeps the hidden states.
  virtual ActionCallback actor_for(const VectorEnv& env) const = 0;
  // Takes the weights of a newer checkpoint, if its run has written one. Then ask for a new actor.
  virtual bool refresh() { return false; }
};

// The weights that a session's learner has now.
struct CurrentPolicy : TrainedPolicy {
  explicit CurrentPolicy(const Session& given) : session(given) {}

  const Catalog& catalog() const override { return session.config.catalog(); }
  const Task& task() const override { return session.task; }
  const RunSettings& settings() const override { return session.settings; }
  Json iteration() const override { return {}; }
  ActionCallback actor_for(const VectorEnv& env) const override;

  const Session& session;
};

// A run's settings under `flags`, with the weights of its checkpoint.
struct StoredPolicy : TrainedPolicy {
  StoredPolicy(const fs::path& run, std::vector<Layer> flags, const std::string& command);

  const Catalog& catalog() const override { return session.config.catalog(); }
  const Task& task() const override { return session.task; }
  const RunSettings& settings() const override { return session.settings; }
  Json iteration() const override { return checkpoint.progress.iteration; }
  ActionCallback actor_for(const VectorEnv& env) const override {
    return CurrentPolicy(session).actor_for(env);
  }
  bool refresh() override;

  RunFolder folder;
  Checkpoint checkpoint;
  Session session;

 private:
  void load_weights();
};

}  // namespace tandem
