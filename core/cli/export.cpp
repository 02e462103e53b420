// tandem export
#include "experiment/export.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "experiment/trained_policy.hpp"

namespace tandem::cli {

int export_run(const Arguments& arguments) {
  const StoredPolicy stored(arguments.run, arguments.request.flags, "tandem export");
  const int64_t iteration = stored.checkpoint.progress.iteration;
  const fs::path folder = arguments.out.value_or(stored.folder.export_folder_for(iteration));
  make_folders(folder, "--to");
  export_policy(stored.session, stored.folder, iteration, folder);
  print_result({{"export", folder.string()}, {"iteration", iteration}}, arguments.json);
  return 0;
}

}  // namespace tandem::cli
