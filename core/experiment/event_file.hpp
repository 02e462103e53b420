// The records of a TensorBoard event file.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace tandem {

// What a file begins with. Times are seconds since 1970.
std::string version_record(double wall_time);

std::string scalars_record(double wall_time, int64_t step,
                           const std::vector<std::pair<std::string, double>>& scalars);

}  // namespace tandem
