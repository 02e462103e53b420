// Reading a number from text, whatever the locale. macOS 15 has no from_chars for doubles.
#pragma once

#include <clocale>
#include <cstdlib>
#include <optional>
#include <string>

#ifdef __APPLE__
#include <xlocale.h>
#endif

namespace tandem::mujoco {

// Null unless all of the text is one number.
inline std::optional<double> to_number(const std::string& text) {
  static auto* const kLocale = ::newlocale(LC_ALL_MASK, "C", nullptr);
  char* end = nullptr;
  const double number = ::strtod_l(text.c_str(), &end, kLocale);
  if (text.empty() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace tandem::mujoco
