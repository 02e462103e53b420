#include "import/python.hpp"

#include <dlfcn.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "tandem/sdk/error.hpp"
#include "tandem/sdk/process.hpp"

namespace tandem::drafting {
namespace {

// The script replaces the request in `scratch` with its answer.
std::string run_script(const nlohmann::json& request, const std::string& subject,
                       const fs::path& scratch) {
  static constexpr char kInThisLibrary = 0;
  Dl_info library{};
  ::dladdr(&kInThisLibrary, &library);
  const fs::path script = fs::path(library.dli_fname).replace_filename("import/fetch_robot.py");
  std::ofstream(scratch) << request.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  if (!sdk::Process({python_program, script, scratch}).wait()) {
    throw sdk::Error(TANDEM_UNSUPPORTED, subject + ": reading it needs Python, and " +
                                             python_program +
                                             " failed; set TANDEM_PYTHON to another");
  }
  const nlohmann::json answer = nlohmann::json::parse(std::ifstream(scratch));
  fs::remove(scratch);
  if (answer.contains("error")) {
    throw sdk::Error(TANDEM_BAD_INPUT, subject + ": " + answer["error"].get<std::string>());
  }
  return answer["result"];
}

}  // namespace

std::string expand_xacro(const fs::path& file, const Packages& packages,
                         const std::vector<std::string>& arguments, const fs::path& scratch) {
  return run_script({{"xacro", file}, {"packages", packages.folders()}, {"arguments", arguments}},
                    file, scratch);
}

fs::path fetch_from_menagerie(const std::string& name, const fs::path& scratch) {
  return run_script({{"menagerie", name}}, "--model " + name, scratch);
}

}  // namespace tandem::drafting
