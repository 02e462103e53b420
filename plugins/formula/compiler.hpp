// From a formula's tokens to a graph, with every name and length checked.
#pragma once

#include "formula.hpp"
#include "quantities.hpp"

namespace tandem::formula {

inline constexpr size_t kMaxValues = 4096;  // in a vector

// Gives the formula's values, or throws a FormulaError, or an sdk::Error within a PlacedError.
Nodes compile(const std::string& text, const Constants& constants, Graph& graph,
              Quantities& quantities);

// An error of the host's, which names the file and field already, at a byte of the formula.
struct PlacedError : sdk::Error {
  PlacedError(const sdk::Error& error, size_t position) : sdk::Error(error), position(position) {}
  size_t position;
};

}  // namespace tandem::formula
