// Structs that start with struct_size.
#pragma once

#include <algorithm>
#include <cstring>

namespace tandem::sdk {

// A zeroed struct that states its size.
template <class Struct>
constexpr Struct sized() {
  Struct value{};
  value.struct_size = sizeof(Struct);
  return value;
}

// Copies a struct that was built against older or newer headers. Fields it lacks become zero.
template <class Struct>
Struct upgrade(const Struct* foreign) {
  Struct value{};
  std::memcpy(&value, foreign, std::min(foreign->struct_size, sizeof(Struct)));
  value.struct_size = sizeof(Struct);
  return value;
}

}  // namespace tandem::sdk
