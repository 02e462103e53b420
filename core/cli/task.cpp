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
  // A bare word that is no file names a robot of MuJoCo Menagerie.
  const std::string& model = arguments.model;
  const bool is_name =
      !model.empty() && model.find_first_of("./") == std::string::npos && !fs::exists(model);
  if (is_name) flags.add({"--model", "", {{"menagerie", model}}});
  const Section settings = flags.root();
  const Catalog catalog;
  const TemporaryFolder drafts;
  write_from_model(catalog.select("draft", settings.text("plugin", "auto"), settings, "plugin"),
                   settings, is_name ? model : std::string(existing_file("--model", model)),
                   drafts.path() / out.filename());

  const std::set<fs::path> written(fs::directory_iterator(drafts.path()), {});
  for (const fs::path& file : written) {
    if (const fs::path kept = out.parent_path() / file.filename(); fs::exists(kept)) {
      throw bad_input("{} exists; remove it, or choose another --out", kept.string());
    }
  }
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(drafts.path())) {
    if (file.is_directory()) continue;
    const fs::path kept = out.parent_path() / file.path().lexically_relative(drafts.path());
    if (kept.has_parent_path()) fs::create_directories(kept.parent_path());
    write_atomically(kept, read_file(file));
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
