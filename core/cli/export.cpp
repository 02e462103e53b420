// tandem export
#include "experiment/export.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "experiment/evaluation.hpp"

namespace tandem::cli {

int export_run(const Arguments& arguments) {
  const StoredPolicy stored(arguments.run, arguments.request.flags, "tandem export");
  const fs::path folder = arguments.out.value_or(stored.folder.export_folder());
  make_folders(folder, "--to");
  export_policy(stored.session, folder);
  print_result({{"export", folder.string()}, {"iteration", stored.checkpoint.progress.iteration}},
               arguments.json);
  return 0;
}

}  // namespace tandem::cli
