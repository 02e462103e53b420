// The policy of another run, which labels this run's steps: `--teacher`. Any algorithm may have
// trained it. It acts on an observation group that repeats its own actor's terms.
#pragma once

#include "experiment/session.hpp"
#include "pipeline/collector.hpp"

namespace tandem {

// All that is needed of the teacher's run, as the bytes of a checkpoint. `source` is a run folder,
// one of its checkpoints, or a file that `Teacher::store` wrote.
std::string read_teacher(const std::filesystem::path& source);

// Adds the teacher's observation group to a task.
Layer teacher_observations(const std::string& stored, const std::string& origin);

class Teacher {
 public:
  // The session's task has that group. This refuses a teacher that does not fit the task.
  Teacher(const Session& session, std::string stored, const std::string& origin);

  const TeacherPolicy& policy() const { return policy_; }
  // Copies the teacher into the run folder, so that resuming does not need the teacher's run.
  void store(const std::filesystem::path& run) const;

 private:
  const std::string stored_;
  const Archive archive_;
  const int group_;
  Config config_;
  Learner learner_;
  const Handle<TandemPolicy> handle_;
  const TeacherPolicy policy_;
};

}  // namespace tandem
