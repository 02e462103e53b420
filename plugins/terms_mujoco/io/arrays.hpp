// NumPy's npy files. Nothing in them is run: pickled arrays are refused.
#pragma once

#include <string>
#include <vector>

#include "tandem/sdk/error.hpp"

namespace tandem::tasks {

// The size limit of a data file, and of an npz once unpacked.
inline constexpr size_t kMaxDataBytes = size_t{1} << 30;

inline sdk::Error bad_file(const std::string& origin, const std::string& problem) {
  return {TANDEM_BAD_INPUT, origin + ": " + problem};
}

inline sdk::Error damaged_file(const std::string& origin) {
  return bad_file(origin, "is cut short or damaged; save it again with NumPy");
}

std::string read_data_file(const std::string& path);

// Numbers or strings, in row-major order.
struct Array {
  std::vector<size_t> shape;
  std::vector<double> numbers;
  std::vector<std::string> texts;
};

Array parse_npy(std::string_view bytes, const std::string& origin);
// Rows of float64.
std::string to_npy(const std::vector<double>& numbers, size_t width);

}  // namespace tandem::tasks
