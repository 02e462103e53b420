#include "host/machine.hpp"

#include <sys/resource.h>
#include <sys/utsname.h>
#include <tbb/info.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>

#include "host/error.hpp"

namespace tandem {
namespace {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

// The number that follows `label` in a file of the kernel's, or, with no label, its first.
double number_in(const std::filesystem::path& path, const std::string& label = "") {
  std::ifstream file(path);
  for (std::string word; word != label && file >> word;) continue;
  double number = 0;
  if (file >> number) return number;
  return kUnlimited;
}

// Containers and batch schedulers limit the process's control group or one above it.
double control_group_limit() {
  double limit = number_in("/sys/fs/cgroup/memory/memory.limit_in_bytes");
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::")) continue;
    std::filesystem::path folder = "/sys/fs/cgroup";
    for (const auto& part : std::filesystem::path(line.substr(3))) {
      folder /= part.relative_path();
      limit = std::min(limit, number_in(folder / "memory.max"));
    }
  }
  return limit;
}

}  // namespace

std::string machine_name() {
  utsname names{};
  ::uname(&names);
  return names.nodename;
}

int available_cores() { return tbb::info::default_concurrency(); }

double available_memory() {
  rlimit address_space{};
  ::getrlimit(RLIMIT_AS, &address_space);
  const auto page = static_cast<double>(::sysconf(_SC_PAGESIZE));
  return std::min({static_cast<double>(::sysconf(_SC_PHYS_PAGES)) * page,
                   number_in("/proc/meminfo", "MemAvailable:") * 1024, control_group_limit(),
                   static_cast<double>(address_space.rlim_cur)});
}

double resident_memory() { return number_in("/proc/self/status", "VmRSS:") * 1024; }

void require_memory(double bytes, const std::string& remedy) {
  if (const double available = available_memory(); bytes > available) {
    throw bad_input("this needs about {} of memory, and {} is available; {}",
                    memory_in_words(bytes), memory_in_words(available), remedy);
  }
}

std::string memory_in_words(double bytes) {
  return bytes < 0x1p30 ? fmt::format("{:.0f} MiB", bytes / 0x1p20)
                        : fmt::format("{:.1f} GiB", bytes / 0x1p30);
}

}  // namespace tandem
