// Patterns of names, and suggestions for mistyped names.
#pragma once

#include <algorithm>
#include <cctype>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

namespace tandem::sdk {

inline constexpr size_t kMaxComparedLength = 128;
inline constexpr size_t kMaxListed = 24;

inline bool same_letter(unsigned char a, unsigned char b) {
  return std::tolower(a) == std::tolower(b);
}

inline bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), same_letter);
}

// Optimal string alignment distance (Levenshtein with adjacent transpositions), ignoring case.
inline size_t edit_distance(std::string_view a, std::string_view b) {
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

// As in: did you mean "seed"? Choices: envs, seed
inline std::string suggest(std::string_view name, std::vector<std::string> choices) {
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
  std::string text = "did you mean \"" + *nearest + "\"?";
  if (choices.size() > 1 && choices.size() <= kMaxListed) {
    for (const std::string& choice : choices) {
      text.append(&choice == choices.data() ? " Choices: " : ", ").append(choice);
    }
  }
  return text;
}

// As in: unknown joint "hipp"; did you mean "hip"? Choices: hip, knee
inline std::string unknown_name(std::string_view what, std::string_view name,
                                std::vector<std::string> choices) {
  return "unknown " + std::string(what) + " \"" + std::string(name.substr(0, kMaxComparedLength)) +
         "\"; " + suggest(name, std::move(choices));
}

inline bool is_pattern(std::string_view text) { return text.find('*') != std::string_view::npos; }

// Each `*` of the pattern stands for any text. An empty name matches nothing.
inline bool matches(std::string_view pattern, std::string_view name) {
  if (name.empty()) return false;
  size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == name;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  for (size_t end = star;;) {
    name.remove_prefix(end);
    pattern.remove_prefix(star + 1);
    star = pattern.find('*');
    if (star == std::string_view::npos) return name.ends_with(pattern);
    const size_t start = name.find(pattern.substr(0, star));
    if (start == std::string_view::npos) return false;
    end = start + star;
  }
}

}  // namespace tandem::sdk
