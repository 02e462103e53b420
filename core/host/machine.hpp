// This machine's CPU and memory limits.
#pragma once

#include <filesystem>
#include <string>

namespace tandem {

// The host name.
std::string machine_name();

// The cgroup CPU quota in cores, from the kernel's files under `root`. Infinite if unlimited.
double cpu_quota(const std::filesystem::path& root);

// The cores that this process may run on, within that quota.
int available_cores();

// Bytes that can still be taken without swapping, within any container's limit.
double available_memory();

// Bytes that this process holds. Not finite where the system does not say.
double resident_memory();

// Refuses, before anything large is allocated, work that cannot fit.
void require_memory(double bytes, const std::string& remedy);

// As in "1.5 GiB".
std::string format_bytes(double bytes);

}  // namespace tandem
