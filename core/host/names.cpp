#include "host/names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>

namespace tandem {
namespace {

constexpr size_t kMaxComparedLength = 128;
constexpr size_t kMaxListed = 24;

bool same_letter(unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); }

}  // namespace

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), same_letter);
}

size_t edit_distance(std::string_view a, std::string_view b) {
  a = a.substr(0, kMaxComparedLength);
  b = b.substr(0, kMaxComparedLength);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> above = row;
  std::vector<size_t> two_above = row;
  for (size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t substitution = same_letter(a[i - 1], b[j - 1]) ? 0 : 1;
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + substitution});
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1])) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::string suggest(std::string_view name, std::vector<std::string> choices) {
  std::erase(choices, "");
  std::sort(choices.begin(), choices.end());
  choices.erase(std::unique(choices.begin(), choices.end()), choices.end());
  if (choices.empty()) return "there are none to choose from here";

  // A prefix such as "go2" counts as one edit from the full name.
  const auto distance = [name](const std::string& choice) {
    const bool abbreviates = name.size() >= 3 && choice.starts_with(name);
    return std::pair(abbreviates ? 1 : edit_distance(name, choice), edit_distance(name, choice));
  };
  const auto nearest =
      std::min_element(choices.begin(), choices.end(),
                       [&](const auto& a, const auto& b) { return distance(a) < distance(b); });
  std::string text = fmt::format("did you mean \"{}\"?", *nearest);
  if (choices.size() > 1 && choices.size() <= kMaxListed) {
    text += fmt::format(" Choices: {}", fmt::join(choices, ", "));
  }
  return text;
}

std::string unknown_name(std::string_view what, std::string_view name,
                         std::vector<std::string> choices) {
  return fmt::format("unknown {} \"{}\"; {}", what, name.substr(0, kMaxComparedLength),
                     suggest(name, std::move(choices)));
}

}  // namespace tandem
