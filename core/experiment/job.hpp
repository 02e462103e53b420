// One rank's part in a run: its role, and a session that is known to match the other ranks'.
#pragma once

#include "cluster/cluster.hpp"
#include "cluster/roles.hpp"
#include "experiment/run_folder.hpp"
#include "experiment/session.hpp"
#include "experiment/teacher.hpp"
#include "pipeline/source.hpp"

namespace tandem {

class Job {
 public:
  // Collective. `resumed` is a run folder or a checkpoint, which rank 0 alone opens; its manifest
  // takes the place of the request's.
  Job(Cluster& cluster, Request request, const std::optional<fs::path>& resumed);

  bool resumes() const { return resumes_; }
  // Empty except on rank 0. For a new run, also empty until the folder is created.
  std::optional<RunFolder>& folder() { return folder_; }
  Cluster& cluster() const { return cluster_; }
  const Roles& roles() const { return roles_; }
  Session& session() { return *session_; }
  const Session& session() const { return *session_; }
  // Null if the run has none.
  const Teacher* teacher() const { return teacher_ ? &*teacher_ : nullptr; }
  // What the run folder records.
  Json manifest() const;

  // The seed for the slice of this rank's learner that starts at environment `first`.
  uint64_t seed(int first = 0) const;
  // The options for the environments that this rank steps.
  EnvOptions env_options() const;
  // A LocalSource if this rank collects, otherwise a RemoteSource.
  std::unique_ptr<Source> make_source() const;

  // The main loop of a collector rank. Returns when its learner shuts down.
  void collect();

 private:
  // Collective. Rank 0 reads the run, and the others get its settings and files from there.
  Layer share_manifest(const fs::path& run);
  void take_recorded_manifest(Request& request, const fs::path& resumed);
  // With "init_from" and no task, that run's settings become the defaults.
  void inherit_task(Request& request);
  // Collective. Broadcasts rank 0's `read_teacher` result (empty with no teacher), and adds the
  // teacher's observation group to the request.
  std::string share_teacher(Request& request);
  void open_teacher(std::string stored);
  void warn_of_unread_groups();
  void assign_roles(const Request& request);
  void open_session(Request request);
  void check_session();

  Cluster& cluster_;
  const bool resumes_;
  std::optional<RunFolder> folder_;
  std::optional<TemporaryFolder> shared_files_;
  Roles roles_;
  std::optional<Session> session_;
  std::optional<Teacher> teacher_;
};

}  // namespace tandem
