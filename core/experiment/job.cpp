#include "experiment/job.hpp"

#include "experiment/agreement.hpp"
#include "experiment/run_files.hpp"
#include "host/error.hpp"
#include "host/machine.hpp"
#include "pipeline/local_source.hpp"
#include "pipeline/remote_source.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem {
namespace {

// An algorithm's defaults depend on its device, so a collector takes them from the learner.
std::vector<Layer> collector_layers(const Json& learners_manifest) {
  const Json own = Json::parse(R"({"accelerator": {"plugin": "cpu"}, "learner": {"threads": 1},
                                   "pipeline": {"overlap": false}})");
  Json taken;
  for (const char* key : {"algorithm", "envs", "iterations"})
    taken[key] = learners_manifest.at(key);
  return {{"a collector", "", nest({"accelerator"}, nullptr)},
          {"a collector", "", own},
          {"rank 0", "", taken}};
}

}  // namespace

Job::Job(Cluster& cluster, Request request, const std::optional<fs::path>& resumed)
    : cluster_(cluster), resumes_(resumed.has_value()) {
  if (cluster.all().broadcast(resumes_ ? "resumes" : "").empty() == resumes_) {
    throw bad_input("only some ranks have --resume; give it to all");
  }
  if (resumed) {
    take_recorded_manifest(request, *resumed);
  } else {
    inherit_task(request);
  }
  std::string teacher = share_teacher(request);
  if (cluster.all().ranks() == 1) {
    session_.emplace(request);
  } else {
    assign_roles(request);
    open_session(std::move(request));
    check_session();
  }
  open_teacher(std::move(teacher));
  if (!roles_.is_root()) return;
  warn_of_unread_groups();
  const ClusterSettings& settings = session_->settings.cluster;
  const int ranks = roles_.all.ranks();
  if (settings.ranks > 0 && settings.ranks != ranks) {
    warn(fmt::format("the manifest was written with {} ranks, and {} were started; results differ",
                     settings.ranks, ranks));
  } else if (settings.learners > ranks && !resumes_) {
    warn(fmt::format("cluster.learners is {}, but only {} of them started; use mpirun or srun",
                     settings.learners, ranks));
  }
}

Layer Job::share_manifest(const fs::path& run) {
  const Group& all = cluster_.all();
  std::optional<Layer> layer;
  if (all.rank() == 0) layer = read_run_manifest(RunFolder::open(run).manifest());
  if (all.ranks() == 1) return *layer;
  const Json values = Json::parse(all.broadcast(layer ? one_line(layer->values) : ""));
  const std::string files = all.broadcast(layer ? pack(pack_run_files(layer->folder)) : "");
  if (layer) return *layer;
  const fs::path& scratch = shared_files_.emplace().path();
  unpack_run_files(unpack(files), scratch);
  return {.origin = run / "manifest.json",
          .folder = fs::absolute(run),
          .values = values,
          .copies = open_run_files(scratch)};
}

void Job::take_recorded_manifest(Request& request, const fs::path& resumed) {
  const Group& all = cluster_.all();
  if (all.rank() == 0) folder_.emplace(RunFolder::open(resumed));
  Json& manifest = request.recorded.emplace(share_manifest(resumed)).values;
  // Drop the recorded time limit, and the thread counts if the number of ranks has changed.
  manifest.erase("max_seconds");
  const Json::json_pointer ranks("/cluster/ranks");
  if ((manifest.contains(ranks) ? manifest.at(ranks) : Json(1)) != all.ranks()) {
    manifest.erase("threads");
    manifest.erase("learner");
    if (manifest.contains(ranks)) manifest["cluster"].erase("ranks");
  }
  if (!folder_) manifest.erase("versions");
}

void Job::inherit_task(Request& request) {
  Config config(user_layers(request));
  const Group& all = cluster_.all();
  const std::string source = all.broadcast(config.root().lazy_path("init_from"));
  if (source.empty()) return;
  if (!all.broadcast(names_task(config) ? "named" : "").empty()) {
    const Json manifest =
        all.rank() == 0 ? read_json_object(RunFolder::open(source).manifest()) : Json::object();
    request.initial_task = Json::parse(all.broadcast(one_line(manifest.value("task", Json()))));
    return;
  }
  Layer& layer = request.recorded.emplace(share_manifest(source));
  Json inherited = Json::object();
  for (const char* key :
       {"plugin_path", "preset", "task", "physics", "algorithm", "teacher", "envs", "iterations"}) {
    if (layer.values.contains(key)) inherited[key] = layer.values[key];
  }
  layer.values = inherited;
  const Json* preset = config.find({"preset"});
  if (preset != nullptr && *preset != inherited.value("preset", Json())) {
    config.root().warn("preset",
                       "has no effect on the settings that --init-from brings; give --task too");
  }
}

std::string Job::share_teacher(Request& request) {
  Config config(user_layers(request));
  const std::string source = config.root().lazy_path("teacher");
  const bool reads = cluster_.all().rank() == 0 && !source.empty();
  std::string stored = cluster_.all().broadcast(reads ? read_teacher(source) : "");
  if (stored.empty()) return stored;
  request.flags.push_back(teacher_observations(stored, source));
  if (request.recorded) request.flags.back().copies = request.recorded->copies;
  return stored;
}

void Job::open_teacher(std::string stored) {
  const Section root = session_->config.root();
  const std::string& algorithm = session_->learner.provider().offer->name;
  const bool imitates = session_->learner.plan().imitates != 0;
  if (imitates && stored.empty()) {
    root.section("algorithm")
        .reject("plugin", fmt::format("\"{}\" needs a teacher; give --teacher RUN", algorithm));
  }
  if (!imitates && !stored.empty()) {
    root.reject("teacher",
                fmt::format("\"{}\" does not learn from a teacher; use --algo distill, or "
                            "--init-from to start from that run's weights",
                            algorithm));
  }
  if (imitates) teacher_.emplace(*session_, std::move(stored), session_->settings.teacher);
}

void Job::warn_of_unread_groups() {
  const Task& task = session_->task;
  std::vector<int> read = env_options().groups;
  read.push_back(kCriticGroup);
  read = task.groups_needed_for(read);
  for (int group = 0; group < std::ssize(task.groups); ++group) {
    if (std::count(read.begin(), read.end(), group) != 0) continue;
    session_->config.root()
        .section("task")
        .section("observations")
        .warn(
            task.groups[group].name.c_str(),
            "has no effect, since the algorithm does not read this group and no group includes it");
  }
}

void Job::assign_roles(const Request& request) {
  const Group& all = cluster_.all();
  RunConfig config(request);
  const Section section = config.root().section("cluster");
  const ClusterSettings settings(section);
  cluster_.watchdog()->set_silence_limit(settings.silence_seconds);
  require_same_request(all, *config.given({}));

  const int learners =
      settings.learners == 0 ? all.ranks() : std::min(settings.learners, all.ranks());
  if (learners < all.ranks() && all.ranks() < 2 * learners) {
    section.reject("learners",
                   fmt::format("{} ranks leave some of {} learners without a collector; start {} "
                               "ranks, or at least {}",
                               all.ranks(), learners, learners, 2 * learners));
  }
  roles_ = Roles(all, learners);
}

void Job::open_session(Request request) {
  const std::vector<int>& local_ranks = cluster_.local_ranks();
  const auto before = std::find(local_ranks.begin(), local_ranks.end(), roles_.all.rank());
  if (roles_.learns()) {
    // All learners use the smallest core count: the slowest sets the pace, and CPU results depend
    // on the number of threads.
    const std::vector<double> cores = roles_.learning.gather(cluster_.cores());
    session_.emplace(
        request,
        RankResources{.cores = static_cast<int>(*std::min_element(cores.begin(), cores.end())),
                      .devices_taken = static_cast<int>(before - local_ranks.begin()),
                      .has_collectors = roles_.collectors() > 0});
  }
  const std::string first = roles_.all.broadcast(roles_.is_root() ? one_line(manifest()) : "");
  if (!roles_.learns()) {
    for (const Layer& layer : collector_layers(Json::parse(first))) request.flags.push_back(layer);
    session_.emplace(request, RankResources{.cores = cluster_.cores()});
  }
  require_same_run(Json::parse(first), manifest(), roles_.learns());
}

void Job::check_session() {
  const TandemPlan& plan = session_->learner.plan();
  if (roles_.learners > 1 && (plan.capabilities & TANDEM_LEARNER_HAS_PEERS) == 0) {
    session_->config.root()
        .section("algorithm")
        .reject("plugin",
                fmt::format("\"{}\" cannot share its learning between ranks; use --learners 1",
                            session_->learner.provider().offer->name));
  }
  if (const auto collectors = std::ssize(roles_.slices(plan.envs)); collectors > plan.envs) {
    session_->config.root().reject(
        "envs", fmt::format("{} are too few for a learner's {} collectors; raise it", plan.envs,
                            collectors));
  }
}

Json Job::manifest() const {
  Json manifest = session_->manifest();
  manifest["cluster"]["ranks"] = roles_.all.ranks();
  manifest["versions"].update(cluster_.versions());
  // Each rank chose its own thread count, so none is recorded.
  if (roles_.all.ranks() > 1 && session_->config.given({"threads"}) == nullptr) {
    manifest.erase("threads");
  }
  return manifest;
}

uint64_t Job::seed(int first) const {
  const uint64_t seed = session_->settings.seed;
  if (roles_.learner() == 0 && first == 0) return seed;
  return sdk::derive_key(sdk::derive_key(sdk::derive_key(seed, "rank"), roles_.learner()), first);
}

EnvOptions Job::env_options() const {
  const EnvSlice slice = roles_.own_slice(session_->settings.envs);
  std::vector<int> groups = session_->learner.schema().stored_groups();
  if (teacher_) groups.push_back(teacher_->policy().group);
  return {.envs = slice.count,
          .threads = session_->pipeline.collector_threads,
          .seed = seed(slice.first),
          .stagger = true,
          .collector_group = roles_.collecting,
          .groups = groups};
}

std::unique_ptr<Source> Job::make_source() const {
  const Session& session = *session_;
  if (!roles_.collects())
    return std::make_unique<RemoteSource>(roles_, session.task, session.learner);
  return std::make_unique<LocalSource>(session.task, session.device, session.learner,
                                       session.pipeline, env_options(),
                                       teacher_ ? &teacher_->policy() : nullptr);
}

void Job::collect() {
  Session& session = *session_;
  const EnvOptions options = env_options();
  // One rollout, plus its copies in send buffers.
  const double rows = (session.pipeline.lag + 3.0) * options.envs * session.learner.plan().steps;
  require_memory(
      VectorEnv::bytes(session.task, options) + rows * session.learner.schema().row_bytes(),
      "lower envs, or start more collectors");
  session.learner.start();
  const std::unique_ptr<Source> source = make_source();
  roles_.all.barrier();
  serve_learner(roles_, *source, session.learner, session.device, session.pipeline.lag);
}

}  // namespace tandem
