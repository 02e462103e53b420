// The C ABI over Python terms, ONNX Runtime and viser. Loading it starts no interpreter.
#include "adapter.hpp"
#include "host.hpp"

namespace tandem::python {
namespace {

sdk::TermMaker look_up(std::string_view /*kind*/, std::string_view /*name*/) { return python_term; }

const void* find(const char* kind, const char* name) {
  if (std::string_view(kind) == "viewer") return &kViewerApi;
  return std::string_view(kind) == "actor" ? &kActorApi : sdk::find_term<look_up>(kind, name);
}

const TandemPlugin kPlugin{sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR, find};

}  // namespace
}  // namespace tandem::python

const TandemPlugin* tandem_plugin(const TandemHost* host, TandemError* error) {
  tandem::python::program = host->python;
  return tandem::tasks::attach_to_host(*host, error) ? &tandem::python::kPlugin : nullptr;
}
