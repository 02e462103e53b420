// The library that the host loads. It loads the user's libpython, and then the plugin's own code,
// which needs Python's symbols and is linked to no libpython.
#include <dlfcn.h>

#include <filesystem>

#include "tandem/abi/plugin.h"
#include "tandem/sdk/error.hpp"
#include "tandem/sdk/process.hpp"
#include "tandem/sdk/sized.hpp"

namespace tandem::python {
namespace {

// conda's Python names a static library, and has the shared one beside it.
constexpr const char* kDescribe = R"py(import os, re, sys, sysconfig
get = sysconfig.get_config_var
print("%d.%d" % sys.version_info[:2])
print(sys.executable)
folder = get("PYTHONFRAMEWORKPREFIX") or get("LIBDIR")
print(os.path.join(folder, re.sub("[.]a$", get("SHLIB_SUFFIX"), get("INSTSONAME")))))py";

[[noreturn]] void refuse(const std::string& problem) {
  throw sdk::Error(TANDEM_UNSUPPORTED,
                   problem + "; set TANDEM_PYTHON to a Python " PYTHON_VERSION " that has NumPy");
}

// Returns the program's absolute path.
std::string load_libpython(const std::string& python) {
  sdk::Process process({python, "-I", "-c", kDescribe}, sdk::Process::Pipe::kOutput);
  const std::string version = process.read_line();
  std::string program = process.read_line();
  const std::string library = process.read_line();
  if (!process.wait()) refuse("cannot run " + python);
  if (version != PYTHON_VERSION) refuse(python + " is Python " + version);
  if (::dlopen(library.c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr) {
    refuse(python + " lacks " + library + ", which on Debian is in libpython" PYTHON_VERSION);
  }
  return program;
}

const TandemPlugin* launch(const TandemHost* given, TandemError* error) {
  static TandemHost host = sdk::upgrade(given);
  static std::string program;
  const auto is_running = reinterpret_cast<int (*)()>(::dlsym(RTLD_DEFAULT, "Py_IsInitialized"));
  if (is_running == nullptr || is_running() == 0) {
    program = load_libpython(host.python != nullptr ? host.python : "python3");
    host.python = program.c_str();
  }
  const std::string version =
      reinterpret_cast<const char* (*)()>(::dlsym(RTLD_DEFAULT, "Py_GetVersion"))();
  if (!version.starts_with(PYTHON_VERSION ".")) refuse("this process runs Python " + version);

  Dl_info own{};
  ::dladdr(&host, &own);
  void* library = ::dlopen(
      std::filesystem::path(own.dli_fname).replace_filename(PLUGIN_CODE).c_str(), RTLD_NOW);
  if (library == nullptr) throw sdk::Error(TANDEM_FAILED, ::dlerror());
  return reinterpret_cast<decltype(&tandem_plugin)>(::dlsym(library, "tandem_plugin"))(&host,
                                                                                       error);
}

}  // namespace
}  // namespace tandem::python

const TandemPlugin* tandem_plugin(const TandemHost* host, TandemError* error) {
  const TandemPlugin* plugin = nullptr;
  tandem::sdk::guard(error, [&] { plugin = tandem::python::launch(host, error); });
  return plugin;
}
