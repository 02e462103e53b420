#include "experiment/session.hpp"

#include "cluster/watch.hpp"
#include "experiment/checkpoint.hpp"
#include "host/error.hpp"
#include "host/files.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem {

ClusterSettings::ClusterSettings(const Section& cluster)
    : learners(cluster.integer("learners", 0, sdk::kNotNegative)),
      ranks(cluster.integer("ranks", 0, sdk::kNotNegative)),
      silence_seconds(cluster.number("silence_seconds", kDefaultSilenceSeconds, {3, 1e6})),
      device_sums(cluster.flag("device_sums", true)) {
  cluster.finish();
}

BestSettings::BestSettings(const Section& best)
    : key(best.text(best.has("lowest") ? "lowest" : "highest", sdk::kRequired)),
      is_lowest(best.has("lowest")),
      envs(best.integer("envs", 64, {1, VectorEnv::kMaxEnvs})) {
  if (is_lowest && best.has("highest")) best.reject("lowest", "give this or \"highest\", not both");
  best.finish();
}

RunSettings::RunSettings(const Section& root, int cores)
    : seed(root.long_integer("seed", 1, sdk::kNotNegative)),
      threads(root.integer("threads", cores, {1, Shards::kMaxThreads})),
      cluster(root.section("cluster")) {
  // Where the user gives none, the algorithm's choice is recorded once it is known.
  root.set_resolved("envs", 0);
  root.set_resolved("iterations", 0);
  envs = root.has("envs") ? root.integer("envs", sdk::kRequired, {1, VectorEnv::kMaxEnvs}) : 0;
  iterations = root.has("iterations") ? root.long_integer("iterations", 0, sdk::kNotNegative) : -1;
  max_seconds = root.number("max_seconds", 0, sdk::kNotNegative);
  init_from = root.lazy_path("init_from");
  teacher = root.lazy_path("teacher");

  const Section checkpoint = root.section("checkpoint");
  checkpoint_seconds = checkpoint.number("every_seconds", 10, sdk::kNotNegative);
  checkpoint_iterations = checkpoint.long_integer("every_iterations", 0, sdk::kNotNegative);
  if (checkpoint.has("best")) best.emplace(checkpoint.section("best"));
  checkpoints_kept = checkpoint.integer("keep", 3, {2});
  saves_replay = checkpoint.flag("replay", true);
  checkpoint.finish();

  for (const char* key :
       {"physics", "accelerator", "algorithm", "pipeline", "learner", "versions"}) {
    root.section(key);
  }
  root.finish();
}

Session::Session(const Request& request, const RankResources& resources)
    : config(request),
      settings(config.root(), resources.cores),
      device(config.catalog(), config.root().section("accelerator"), resources.devices_taken),
      task(config.catalog(), config.root().section("task"), config.root().section("physics")),
      learner(config.catalog(), config.root().section("algorithm"), Spaces::of(task), device,
              {config.preset(), settings.seed, settings.envs}),
      pipeline(config.root().section("pipeline"), config.root().section("learner"),
               settings.threads, learner.plan(), device, resources.has_collectors),
      signature(task, config.resolved().at("algorithm")),
      versions_(find_versions()) {
  device.bind(pipeline.learner_threads);
  settings.envs = learner.plan().envs;
  if (settings.iterations < 0) settings.iterations = learner.plan().iterations;
  config.root().set_resolved("envs", settings.envs);
  config.root().set_resolved("iterations", settings.iterations);
  if (const Json* recorded = config.given({"versions"})) compare_versions(*recorded);
}

EnvOptions RunSettings::evaluation_options(int count) const {
  return {.envs = count,
          .threads = threads,
          .seed = sdk::derive_key(seed, "evaluation"),
          .evaluating = true,
          .groups = {kActorGroup}};
}

FeedLayout Session::feed_layout() const {
  return {device, learner.plan(), learner.schema(), pipeline.lag, pipeline.replay};
}

Json Session::find_versions() const {
  std::vector<const PluginManifest*> plugins{task.model.provider().plugin, device.provider().plugin,
                                             learner.provider().plugin};
  for (const Term* term : task.all_terms()) plugins.push_back(term->provider.plugin);
  Json versions{{"tandem", TANDEM_VERSION},
                {"abi", abi_version()},
                {"model_crc32", fmt::format("{:08x}", crc32(read_file(task.model_file)))}};
  for (const PluginManifest* plugin : plugins) versions.update(plugin->versions());
  return versions;
}

Json Session::manifest() const {
  Json manifest = config.resolved();
  manifest["versions"] = versions_;
  return manifest;
}

void Session::compare_versions(const Json& recorded) const {
  for (const auto& [name, version] : versions_.items()) {
    // A run's copy has checksums of its own, and may have had its paths rewritten.
    if (name == "model_crc32" && config.reads_copy({"task", "robot", "model"})) continue;
    if (recorded.contains(name) && recorded.at(name) != version) {
      warn(fmt::format("{} was {} when the manifest was written and is {} now; results may differ",
                       name, recorded.at(name).dump(), version.dump()));
    }
  }
}

}  // namespace tandem
