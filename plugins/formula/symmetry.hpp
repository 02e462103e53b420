// The left-right mirror image of a formula's values.
#pragma once

#include "quantities.hpp"

namespace tandem::formula {

// Empty unless, in the mirrored state, each value is plus or minus one of the values.
sdk::Mirror find_mirror(const sdk::Setup& setup, const Graph& graph,
                        const std::map<NodeId, Meaning>& meanings, const Nodes& outputs);

}  // namespace tandem::formula
