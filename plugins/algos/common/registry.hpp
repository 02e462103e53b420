// Factories by name, which source files add to as the plugin loads.
#pragma once

#include <map>
#include <string>

namespace tandem::algos {

template <class Factory>
struct Registration {
  // Define one at namespace scope.
  Registration(const char* name, Factory factory) { all()[name] = factory; }

  static std::map<std::string, Factory>& all() {
    static std::map<std::string, Factory> factories;
    return factories;
  }
};

}  // namespace tandem::algos
