// NumPy's npy and npz files. Nothing in them is run: pickled arrays are refused.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tandem/sdk/error.hpp"

namespace tandem::tasks {

// Of a data file, and of an array within one.
inline constexpr size_t kMostDataBytes = size_t{1} << 30;

inline sdk::Error bad_file(const std::string& origin, const std::string& problem) {
  return {TANDEM_BAD_INPUT, origin + ": " + problem};
}

std::string read_data_file(const std::string& path);

// Numbers or texts, with the last axis running fastest.
struct Array {
  std::vector<size_t> shape;
  std::vector<double> numbers;
  std::vector<std::string> texts;
};

Array parse_npy(std::string_view bytes, const std::string& origin);
// Rows of float64.
std::string to_npy(const std::vector<double>& numbers, size_t width);

// Each array's npy bytes, by its name.
std::map<std::string, std::string> unzip_npz(std::string_view bytes, const std::string& origin);

}  // namespace tandem::tasks
