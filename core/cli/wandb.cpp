#include "cli/wandb.hpp"

#include "host/catalog.hpp"
#include "host/error.hpp"
#include "host/runtime.hpp"

namespace tandem::cli {
namespace {

fs::path wandb_script() { return installation_folder() / "log_to_wandb.py"; }

}  // namespace

void WandbMirror::check() {
  sdk::Process process({python_program(), wandb_script()}, sdk::Process::Pipe::kOutput);
  const std::string problem = process.read_line();
  if (process.wait()) return;
  throw bad_input("--wandb: {}", problem.empty()
                                     ? "cannot run " + python_program() + "; set TANDEM_PYTHON"
                                     : problem);
}

WandbMirror::WandbMirror(const std::string& project, const fs::path& run)
    : process_({python_program(), wandb_script(), project, fs::absolute(run)},
               sdk::Process::Pipe::kInput) {}

WandbMirror::~WandbMirror() {
  if (!process_.wait())
    warn("Weights & Biases failed; metrics.jsonl is whole, and a resume with --wandb sends it");
}

}  // namespace tandem::cli
