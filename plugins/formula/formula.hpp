// Terms from formulas of the task language, which docs/formulas.md describes.
#pragma once

#include <map>
#include <variant>

#include "term_helpers.hpp"

namespace tandem::formula {

// Further names that a formula may use: numbers, or lists of names in the model.
using Constants = std::map<std::string, std::variant<double, sdk::Texts>>;

// A term whose outputs are the formula's values. Errors name the setting `key`. An observation's
// term has the mirror image that follows from the formula, if any does. Its state ends
// with `spare_state` columns for the caller.
sdk::Term make_term(const sdk::Setup& setup, const char* key, const std::string& text,
                    const Constants& constants = {}, int spare_state = 0);

}  // namespace tandem::formula
