// The operators and functions of formulas. Each throws std::invalid_argument for wrong operands.
#pragma once

#include "quantities.hpp"

namespace tandem::formula {

// Numbers, or else names in quotes.
struct Value {
  Nodes numbers{};
  sdk::Texts names{};
};
using Values = std::vector<Value>;

const Nodes& numbers_of(const Value& value);

Nodes apply_unary(Graph& graph, const std::string& symbol, const Value& operand);
Nodes apply_binary(Graph& graph, const std::string& symbol, const Value& left, const Value& right);

sdk::Texts function_names();
// `name` is one of those.
Nodes call_function(Graph& graph, Quantities& quantities, const std::string& name,
                    const Values& arguments);

}  // namespace tandem::formula
