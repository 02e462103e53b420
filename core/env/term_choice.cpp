#include "env/term_choice.hpp"

#include "host/names.hpp"

namespace tandem {
namespace {

// A term that lists no settings may read any.
bool may_read(const Catalog& catalog, const std::string& kind, const std::string& term,
              const char* key) {
  for (const auto& [plugin, offer] : catalog.providers(kind)) {
    if (equal_ignoring_case(offer->name, term))
      return offer->settings.is_null() || offer->settings.contains(key);
  }
  return false;
}

}  // namespace

std::string chosen_term(const Catalog& catalog, const std::string& kind, const Json* entry,
                        const std::string& fallback) {
  if (entry == nullptr || !entry->is_object()) return fallback;
  if (const Json term = entry->value("term", Json()); term.is_string()) return term;
  if (kind == "action" || kind == "event" || kind == "curriculum") return fallback;
  for (const char* key : {"expr", "python"}) {
    if (!entry->value(key, Json()).is_null() && !may_read(catalog, kind, fallback, key)) return key;
  }
  return fallback;
}

}  // namespace tandem
