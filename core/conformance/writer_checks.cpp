#include "conformance/check.hpp"
#include "conformance/example_task.hpp"
#include "conformance/tool_checks.hpp"

namespace tandem::conformance {
namespace {

// Each file's bytes by its relative path, with the folder's own name taken out.
std::map<fs::path, std::string> written_files(const fs::path& folder) {
  std::map<fs::path, std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_directory()) continue;
    std::string& bytes = files[entry.path().lexically_relative(folder)] = read_file(entry);
    for (size_t at = 0; (at = bytes.find(folder, at)) != std::string::npos;)
      bytes.erase(at, folder.string().size());
  }
  return files;
}

struct Written {
  Written(const Provider& provider, const Section& settings)
      : source(provider, provider.offer->example_task),
        file(folder.path() / (provider.offer->kind == "scene" ? "scene.xml" : "task.json")) {
    const std::string before = read_file(source.task.model_file);
    write_from_model(provider, settings, source.task.model_file, file);
    expect(fs::is_regular_file(file), "it did not write `output`");
    expect(read_file(source.task.model_file) == before, "it changed the model's own file");
  }

  ExampleTask source;
  TemporaryFolder folder;
  fs::path file;
};

void check_repetition(const Provider& provider, const Section& settings) {
  const Written first(provider, settings);
  const Written second(provider, settings);
  expect(written_files(first.folder.path()) == written_files(second.folder.path()),
         "the same model and settings gave other files; draw random numbers from a setting");
}

void check_result_runs(const Provider& provider, const Section& settings) {
  const Written written(provider, settings);
  std::optional<ExampleTask> result;
  if (provider.offer->kind == "scene") {
    Json changes{{"robot", {{"model", written.file}}}};
    if (written.source.config.given({"task", "scene"}) != nullptr) changes["scene"] = nullptr;
    result.emplace(provider, provider.offer->example_task, nest({"task"}, changes));
  } else {
    result.emplace(provider, written.file);
  }
  result->step(5);
  expect(result->env.take_stats().diverged == 0,
         "environments diverged under small random actions");
}

}  // namespace

std::vector<ToolCheck> writer_checks(const std::string& kind) {
  return {{"writing the same twice", check_repetition},
          {kind == "scene" ? "simulating its scene" : "running its task", check_result_runs}};
}

}  // namespace tandem::conformance
