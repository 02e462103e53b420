// The records of a TensorBoard event file.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace tandem {

// The first record of a file. Times are seconds since 1970.
std::string version_record(double wall_time);

std::string scalars_record(double wall_time, int64_t step,
                           const std::vector<std::pair<std::string, double>>& scalars);

}  // namespace tandem
