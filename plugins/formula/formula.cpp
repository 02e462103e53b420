#include "formula.hpp"

#include "compiler.hpp"
#include "parser.hpp"
#include "program.hpp"
#include "symmetry.hpp"

namespace tandem::formula {
namespace {

// The place, and the text around it with a caret below.
std::string show_place(const std::string& text, size_t position) {
  constexpr size_t kContext = 60;
  const size_t first = position > kContext ? position - kContext : 0;
  std::string line = text.substr(first, position - first + kContext);
  std::replace_if(
      line.begin(), line.end(), [](char c) { return c < ' ' || c > '~'; }, ' ');
  return "\n  at character " + std::to_string(position + 1) + ":\n    " + line + "\n    " +
         std::string(position - first, ' ') + '^';
}

sdk::Term build_term(const sdk::Setup& setup, const char* key, const std::string& text,
                     const Constants& constants, int spare_state) {
  Graph graph;
  Quantities quantities(setup, key, graph);
  const Nodes outputs = compile(text, constants, graph, quantities);
  std::vector<Assignment> assignments;
  for (const NodeId output : outputs) {
    assignments.push_back({{Array::kOutput, static_cast<int>(assignments.size())}, output});
  }
  assignments.insert(assignments.end(), quantities.updates().begin(), quantities.updates().end());

  sdk::Term term{.width = static_cast<int>(outputs.size()),
                 .state_width = static_cast<int>(quantities.updates().size()) + spare_state};
  term.run = std::bind_front(&Program::run, Program(graph, assignments, term.state_width));
  if (term.state_width > 0) {
    term.reset =
        std::bind_front(&Program::run, Program(graph, quantities.resets(), term.state_width));
  }
  if (setup.kind() == "observation" || setup.kind() == "command")
    term.mirror = find_mirror(setup, graph, quantities.meanings(), outputs);
  return term;
}

}  // namespace

sdk::Term make_term(const sdk::Setup& setup, const char* key, const std::string& text,
                    const Constants& constants, int spare_state) {
  // The user did not write a formula that has constants.
  const auto place = [&](size_t position) {
    return constants.empty() ? show_place(text, position) : "";
  };
  try {
    return build_term(setup, key, text, constants, spare_state);
  } catch (const FormulaError& error) {
    setup.reject(key, error.what() + place(error.position));
  } catch (const PlacedError& error) {
    throw sdk::Error(error.status(), error.what() + place(error.position));
  } catch (const std::length_error& error) {
    setup.reject(key, error.what());
  }
}

}  // namespace tandem::formula
