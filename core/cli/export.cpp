// tandem export
#include "experiment/export.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "experiment/trained_policy.hpp"
#include "experiment/unitree_export.hpp"

namespace tandem::cli {

int export_run(const Arguments& arguments) {
  const StoredPolicy stored(arguments.run, arguments.request.flags, "tandem export");
  const int64_t iteration = stored.checkpoint.progress.iteration;
  const bool is_unitree = arguments.format == "unitree";
  const fs::path folder = arguments.out.value_or(
      stored.folder.export_folder_for(iteration).concat(is_unitree ? "_unitree" : ""));
  if (is_unitree) {
    export_for_unitree(stored.session, arguments.run, folder);
  } else {
    make_folders(folder, "--to");
    export_policy(stored.session, stored.folder, iteration, folder);
  }
  print_result({{"export", folder.string()}, {"iteration", iteration}}, arguments.json);
  return 0;
}

}  // namespace tandem::cli
