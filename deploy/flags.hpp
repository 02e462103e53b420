// The command-line handling that the controller and the stand-in share.
#pragma once

#include <CLI/CLI.hpp>

#include "unitree/link.hpp"

namespace deploy {

// Unlike CLI::Range, it refuses NaN.
inline CLI::Validator between(double low, double high) {
  const auto check = [=](const std::string& text) {
    try {
      parse_number(text, low, high);
      return std::string();
    } catch (const BadInput& error) {
      return std::string(error.what());
    }
  };
  return {check, ""};
}

inline void add_endpoint_flags(CLI::App& app, Endpoint& endpoint, const std::string& network_help) {
  app.add_option("--network", endpoint.interface, network_help)->type_name("INTERFACE");
  app.add_option("--domain", endpoint.domain, "The DDS domain; robots use 0")
      ->check(between(0, kLastDomain));
}

// False if the program has only to print its help.
inline bool parse_flags(CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
    return true;
  } catch (const CLI::Success& help) {
    app.exit(help);
    return false;
  } catch (const CLI::ParseError& error) {
    throw BadInput(std::string(error.what()) + "; see --help");
  }
}

}  // namespace deploy
