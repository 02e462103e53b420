// tandem task new
#include <set>
#include <sstream>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "env/scene.hpp"
#include "experiment/run_folder.hpp"
#include "host/error.hpp"

namespace tandem::cli {

int task_new(const Arguments& arguments) {
  const fs::path& out = *arguments.out;
  if (out.extension() != ".json") throw bad_input("--out {}: name a .json file", out.string());
  Config flags({"tandem task new", "", Json::object()});
  for (const Layer& flag : arguments.request.flags) flags.add(flag);
  const Section settings = flags.root();
  const Catalog catalog;
  const TemporaryFolder drafts;
  write_from_model(catalog.select("draft", settings.text("plugin", "auto"), settings, "plugin"),
                   settings, existing_file("--model", arguments.model),
                   drafts.path() / out.filename());

  const std::set<fs::path> written(fs::directory_iterator(drafts.path()), {});
  for (const fs::path& file : written) {
    if (const fs::path kept = out.parent_path() / file.filename(); fs::exists(kept)) {
      throw bad_input("{} exists; remove it, or choose another --out", kept.string());
    }
  }
  if (out.has_parent_path()) fs::create_directories(out.parent_path());
  for (const fs::path& file : written) {
    write_atomically(out.parent_path() / file.filename(), read_file(file));
  }

  Json guesses = Json::array();
  std::istringstream lines(read_file(out));
  for (std::string line; std::getline(lines, line) && line.starts_with("// ");) {
    guesses.push_back(line.substr(3));
    if (!arguments.json) print_line(line.substr(3));
  }
  if (arguments.json) {
    print_result({{"task", out.string()}, {"guesses", guesses}}, true);
  } else {
    print_line("To train it: tandem train --task " + shell_quote(out));
  }
  return 0;
}

}  // namespace tandem::cli
