// Suggestions for mistyped names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tandem {

bool equal_ignoring_case(std::string_view a, std::string_view b);

// Optimal string alignment distance (Levenshtein with adjacent transpositions), ignoring case.
size_t edit_distance(std::string_view a, std::string_view b);

// As in: did you mean "seed"? Choices: envs, seed
std::string suggest(std::string_view name, std::vector<std::string> choices);

// As in: unknown joint "hipp"; did you mean "hip"? Choices: hip, knee
std::string unknown_name(std::string_view what, std::string_view name,
                         std::vector<std::string> choices);

}  // namespace tandem
