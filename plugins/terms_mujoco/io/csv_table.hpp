// A table of numbers, as spreadsheets and scripts save it.
#pragma once

#include <string>
#include <vector>

namespace tandem::tasks {

using Cells = std::vector<std::string>;

struct CsvTable {
  std::vector<Cells> headers;  // the text lines before the first row, without titles
  std::vector<std::vector<double>> rows;
};

CsvTable parse_csv(const std::string& path, std::string text);

}  // namespace tandem::tasks
