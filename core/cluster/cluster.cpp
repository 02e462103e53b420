#include "cluster/cluster.hpp"

#include <algorithm>
#include <cstdlib>

#include "host/config.hpp"
#include "host/error.hpp"
#include "host/loader.hpp"
#include "host/machine.hpp"
#include "host/names.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem {
namespace {

constexpr const char* kChoice = "TANDEM_COMM";

// The world size that Open MPI, MPICH or srun sets. srun is last, since mpirun may run within it.
long launched_ranks() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* value = std::getenv(variable)) return std::strtol(value, nullptr, 10);
  }
  return 1;
}

Provider choose_comm(const Catalog& catalog, const std::string& name) {
  if (!name.empty()) {
    Config choice({kChoice, "", nest({"plugin"}, name)});
    return catalog.select("comm", name, choice.root(), "plugin");
  }
  sdk::Texts skip_reasons;
  const std::vector<Provider> candidates = catalog.ranked("comm", skip_reasons);
  for (const std::string& reason : skip_reasons) warn("passed over " + reason);
  if (!candidates.empty()) return candidates.front();
  throw bad_input("{} ranks were started, and no plugin can join them; install comm_mpi, or {}",
                  launched_ranks(), kIndependentRunsHint);
}

}  // namespace

Cluster& Cluster::single_process() {
  static Cluster cluster;
  return cluster;
}

Cluster::Cluster(const StopFlag& stop, const std::function<void()>& before_joining) {
  const char* given = std::getenv(kChoice);
  const std::string name = given != nullptr ? given : "";
  if (equal_ignoring_case(name, "none") || (name.empty() && launched_ranks() <= 1)) return;

  before_joining();
  const Catalog catalog;
  const Provider provider = choose_comm(catalog, name);
  api_ = load_comm(provider);
  sdk::call(api_.join, &handle_);
  all_ = Group(api_, handle_);
  if (all_.ranks() == 1) {
    if (launched_ranks() <= 1) return;
    throw bad_input(
        "{} ranks were started, but \"{}\" finds no other; use the mpirun of the MPI that it was "
        "built with, or srun --mpi=pmix, or {}",
        launched_ranks(), provider.offer->name, kIndependentRunsHint);
  }
  versions_ = provider.plugin->versions();
  watchdog_.emplace(
      all_, [this](int status) { api_.abort(handle_, status); }, stop);

  guard([&] {
    // A 53-bit hash of the host name, which a double holds exactly.
    const auto machine = static_cast<double>(sdk::derive_key(0, machine_name()) >> 11);
    const std::vector<double> machines = all_.gather(machine);
    local_ranks_.clear();
    for (int rank = 0; rank < all_.ranks(); ++rank) {
      if (machines[rank] == machine) local_ranks_.push_back(rank);
    }
  });
}

int Cluster::cores() const {
  const auto share = static_cast<int>(std::thread::hardware_concurrency() / local_ranks_.size());
  return std::clamp(share, 1, available_cores());
}

void Cluster::guard(const std::function<void()>& work) {
  if (!watchdog_) return work();
  TandemError error{};
  const TandemStatus status = sdk::guard(&error, work);
  if (status != TANDEM_OK) watchdog_->fail(status, error.message);
}

void Cluster::leave() {
  watchdog_.reset();
  if (handle_ != nullptr) sdk::call(api_.leave, handle_);
}

}  // namespace tandem
