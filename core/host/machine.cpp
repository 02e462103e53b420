#include "host/machine.hpp"

#include <sys/resource.h>
#include <sys/utsname.h>
#include <tbb/info.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <vector>

#include "host/error.hpp"

namespace tandem {
namespace {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

// The number that follows `label` in a file of the kernel's, or, with no label, its first.
double read_number(const std::filesystem::path& path, const std::string& label = "") {
  std::ifstream file(path);
  for (std::string word; word != label && file >> word;) continue;
  double number = 0;
  if (file >> number) return number;
  return kUnlimited;
}

// Containers and batch schedulers limit the process's control group or one above it.
std::vector<std::filesystem::path> control_groups(const std::filesystem::path& root) {
  std::vector<std::filesystem::path> folders;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::")) continue;
    std::filesystem::path folder = root / "sys/fs/cgroup";
    for (const auto& part : std::filesystem::path(line.substr(3))) {
      folders.push_back(folder /= part.relative_path());
    }
  }
  return folders;
}

double control_group_limit() {
  double limit = read_number("/sys/fs/cgroup/memory/memory.limit_in_bytes");
  for (const auto& folder : control_groups("/")) {
    limit = std::min(limit, read_number(folder / "memory.max"));
  }
  return limit;
}

}  // namespace

std::string machine_name() {
  utsname names{};
  ::uname(&names);
  return names.nodename;
}

double cpu_quota(const std::filesystem::path& root) {
  // Version 1 of control groups writes -1 for no limit, and version 2 "max".
  const std::filesystem::path legacy = root / "sys/fs/cgroup/cpu";
  double cores =
      read_number(legacy / "cpu.cfs_quota_us") / read_number(legacy / "cpu.cfs_period_us");
  if (!(cores > 0)) cores = kUnlimited;
  for (const auto& folder : control_groups(root)) {
    double quota = 0;
    double period = 0;
    if (std::ifstream(folder / "cpu.max") >> quota >> period)
      cores = std::min(cores, quota / period);
  }
  return cores;
}

int available_cores() {
  static const double kQuota = std::max(1.0, std::round(cpu_quota("/")));
  return static_cast<int>(std::min<double>(tbb::info::default_concurrency(), kQuota));
}

double available_memory() {
  rlimit address_space{};
  ::getrlimit(RLIMIT_AS, &address_space);
  const auto page = static_cast<double>(::sysconf(_SC_PAGESIZE));
  return std::min({static_cast<double>(::sysconf(_SC_PHYS_PAGES)) * page,
                   read_number("/proc/meminfo", "MemAvailable:") * 1024, control_group_limit(),
                   static_cast<double>(address_space.rlim_cur)});
}

double resident_memory() { return read_number("/proc/self/status", "VmRSS:") * 1024; }

void require_memory(double bytes, const std::string& remedy) {
  if (const double available = available_memory(); bytes > available) {
    throw bad_input("this needs about {} of memory, and {} is available; {}", format_bytes(bytes),
                    format_bytes(available), remedy);
  }
}

std::string format_bytes(double bytes) {
  return bytes < 0x1p30 ? fmt::format("{:.0f} MiB", bytes / 0x1p20)
                        : fmt::format("{:.1f} GiB", bytes / 0x1p30);
}

}  // namespace tandem
