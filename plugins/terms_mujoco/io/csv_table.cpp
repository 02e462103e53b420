#include "csv_table.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>

#include "arrays.hpp"
#include "numbers.hpp"

namespace tandem::tasks {
namespace {

constexpr ptrdiff_t kMaxNumbersInTitle = 6;

// Where cells are not separated by commas, a comma is a decimal point.
Cells split_cells(std::string line) {
  boost::trim_if(line, boost::is_any_of(" \r"));
  constexpr std::string_view kSeparators = ";\t,";
  const size_t first_present = kSeparators.find_first_of(line);
  const char separator = first_present < kSeparators.size() ? kSeparators[first_present] : ' ';
  Cells cells;
  boost::split(
      cells, line, [&](char letter) { return letter == separator; },
      separator == ' ' ? boost::token_compress_on : boost::token_compress_off);
  for (std::string& cell : cells) {
    boost::trim_if(cell, boost::is_any_of(" \t\""));
    std::replace(cell.begin(), cell.end(), ',', '.');
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

}  // namespace

CsvTable parse_csv(const std::string& path, std::string text) {
  if (text.find('\0') != std::string::npos)
    throw bad_file(path, "is neither npz nor UTF-8 text; save it as CSV in UTF-8");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  boost::replace_all(text, "\r\n", "\n");
  Cells lines;
  boost::split(lines, text, boost::is_any_of("\r\n"));
  CsvTable table;
  for (size_t line = 0; line < lines.size(); ++line) {
    const Cells cells = split_cells(boost::trim_left_copy_if(lines[line], boost::is_any_of("#")));
    if (cells.empty()) continue;
    const auto is_number = [](const std::string& cell) {
      return mujoco::to_number(cell).has_value();
    };
    if (table.rows.empty() && std::count_if(cells.begin(), cells.end(), is_number) <=
                                  std::max<ptrdiff_t>(std::ssize(cells) / 2, kMaxNumbersInTitle)) {
      table.headers.push_back(cells);
      continue;
    }
    const std::string location = path + ": line " + std::to_string(line + 1);
    if (!table.rows.empty() && cells.size() != table.rows[0].size()) {
      throw bad_file(location, "has " + std::to_string(cells.size()) +
                                   " columns, and the first frame has " +
                                   std::to_string(table.rows[0].size()));
    }
    std::vector<double>& row = table.rows.emplace_back();
    for (const std::string& cell : cells) {
      if (!is_number(cell))
        throw bad_file(location, "column " + std::to_string(row.size() + 1) + " is no number");
      row.push_back(*mujoco::to_number(cell));
    }
  }
  if (table.rows.empty()) throw bad_file(path, "has no rows of numbers; give one for each frame");
  std::erase_if(table.headers,
                [&](const Cells& cells) { return 2 * cells.size() <= table.rows[0].size(); });
  return table;
}

}  // namespace tandem::tasks
