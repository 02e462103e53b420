// Which term a task's entry means.
#pragma once

#include "host/catalog.hpp"

namespace tandem {

// Whether it is "expr" or "python", whose code the user writes under a key of the same name.
inline bool is_user_term(const std::string& term) { return term == "expr" || term == "python"; }

// The entry's "term"; or else the one of those two whose key it has, unless `fallback` may read
// that key itself; or else `fallback`.
std::string chosen_term(const Catalog& catalog, const std::string& kind, const Json* entry,
                        const std::string& fallback);

}  // namespace tandem
