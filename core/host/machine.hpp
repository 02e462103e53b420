// What this machine has to give.
#pragma once

#include <string>

namespace tandem {

// Its host name.
std::string machine_name();

// The cores that this process may run on.
int available_cores();

// Bytes that can still be taken without swapping, within any container's limit.
double available_memory();

// Bytes that this process holds. Not finite where the system does not say.
double resident_memory();

// Refuses, before anything large is allocated, work that cannot fit.
void require_memory(double bytes, const std::string& remedy);

// As in "1.5 GiB".
std::string memory_in_words(double bytes);

}  // namespace tandem
