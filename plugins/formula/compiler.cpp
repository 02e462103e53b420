#include "compiler.hpp"

#include <charconv>

#include "functions.hpp"
#include "parser.hpp"

namespace tandem::formula {
namespace {

bool contains(const sdk::Texts& names, const std::string& name) {
  return std::count(names.begin(), names.end(), name) != 0;
}

class Compiler {
 public:
  Compiler(const Constants& constants, Graph& graph, Quantities& quantities)
      : constants_(constants), graph_(graph), quantities_(quantities) {}

  Nodes run(const std::vector<Token>& tokens) {
    try {
      for (const Token& token : tokens) {
        position_ = token.position;
        execute(token);
        if (!stack_.empty() && stack_.back().value.numbers.size() > kMaxValues) {
          throw std::length_error("has a vector of more than the limit of " +
                                  std::to_string(kMaxValues) + " values");
        }
      }
      return numbers_of(pop());
    } catch (const sdk::Error& error) {
      throw PlacedError(error, position_);
    } catch (const std::logic_error& error) {
      throw FormulaError(position_, error.what());
    }
  }

 private:
  using Kind = Token::Kind;
  struct Entry {
    Value value{};
    const Token* mark = nullptr;  // a kOpen or a kColon, in place of a value
    Value right_operand{};        // of a comparison, for the next of its chain
  };

  Value pop() {
    Value value = std::move(stack_.back().value);
    stack_.pop_back();
    return value;
  }
  void push(Nodes numbers) { stack_.push_back({{std::move(numbers)}}); }

  void execute(const Token& token) {
    switch (token.kind) {
      case Kind::kNumber:
        return push({graph_.constant(read_number(token.text))});
      case Kind::kText:
        return stack_.push_back({{{}, {token.text.substr(1, token.text.size() - 2)}}});
      case Kind::kName:
        return stack_.push_back({look_up(token.text)});
      case Kind::kUnary:
        return push(apply_unary(graph_, token.text, pop()));
      case Kind::kBinary:
      case Kind::kComparison:
      case Kind::kChainedComparison:
        return binary(token);
      case Kind::kOpen:
      case Kind::kColon:
        return open(token);
      default:
        return close(token);
    }
  }

  static double read_number(const std::string& text) {
    double number = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc())
      return number;
    throw std::invalid_argument("this number is too large or too small");
  }

  Value look_up(const std::string& name) {
    if (const auto found = constants_.find(name); found != constants_.end()) {
      if (const auto* names = std::get_if<sdk::Texts>(&found->second)) return {{}, *names};
      return {{graph_.constant(std::get<double>(found->second))}};
    }
    if (Nodes numbers = quantities_.named(name); !numbers.empty()) return {numbers};
    if (contains(function_names(), name)) {
      throw std::invalid_argument(name + " is a function; write " + name + "(...)");
    }
    throw std::invalid_argument(sdk::unknown_name("name", name, Quantities::names()) +
                                ". Names from the model go in quotes");
  }

  // a < b < c means (a < b) and (b < c).
  void binary(const Token& token) {
    const Value right = pop();
    Entry& left = stack_.back();
    if (token.kind == Kind::kChainedComparison) {
      const Value link{apply_binary(graph_, token.text, left.right_operand, right)};
      left.value = {apply_binary(graph_, "*", left.value, link)};
    } else {
      left.value = {apply_binary(graph_, token.text, left.value, right)};
    }
    left.right_operand = right;
  }

  static std::string called_name(const Token& open) {
    return open.text.substr(0, open.text.find_first_of(" \t\r\n"));
  }

  void open(const Token& token) {
    const std::string name = called_name(token);
    if (name != "[" && name != ":" && !contains(function_names(), name)) {
      throw std::invalid_argument(contains(Quantities::names(), name)
                                      ? name + " is a value, and takes no arguments"
                                      : sdk::unknown_name("function", name, function_names()));
    }
    stack_.push_back({.mark = &token});
  }

  void close(const Token& token) {
    auto first = stack_.end();
    while (first[-1].mark == nullptr || first[-1].mark->kind != Kind::kOpen) --first;
    const Token& open = *first[-1].mark;
    const std::vector<Entry> entries(first, stack_.end());
    stack_.erase(first - 1, stack_.end());
    position_ = open.position;
    if (token.kind == Kind::kSubscript) return push(subscript(numbers_of(pop()), entries));
    Values items;
    for (const Entry& entry : entries) items.push_back(entry.value);
    if (token.kind == Kind::kList) return stack_.push_back({concatenate(items)});
    push(call_function(graph_, quantities_, called_name(open), items));
  }

  static Value concatenate(const Values& items) {
    Value list;
    for (const Value& item : items) {
      list.numbers.insert(list.numbers.end(), item.numbers.begin(), item.numbers.end());
      list.names.insert(list.names.end(), item.names.begin(), item.names.end());
    }
    if (list.numbers.empty() == list.names.empty()) {
      throw std::invalid_argument("a list needs either numbers or names, and at least one");
    }
    return list;
  }

  int whole_number(const Value& value) const {
    const Nodes& nodes = numbers_of(value);
    const Node& node = graph_[nodes[0]];
    if (nodes.size() > 1 || node.op != Op::kConstant ||
        node.constant != std::floor(node.constant) || std::abs(node.constant) > 1e9) {
      throw std::invalid_argument("an index must be a constant whole number");
    }
    return static_cast<int>(node.constant);
  }

  // As in Python, a negative index counts from the end. Unlike there, a slice must lie within.
  Nodes subscript(const Nodes& vector, const std::vector<Entry>& entries) const {
    std::vector<std::optional<int>> parts(1);
    for (const Entry& entry : entries) {
      if (entry.mark != nullptr) {
        parts.emplace_back();
      } else {
        parts.back() = whole_number(entry.value);
      }
    }
    if (entries.empty() || parts.size() > 3) throw std::invalid_argument("write v[2] or v[0:2]");
    const auto length = static_cast<int>(vector.size());
    const auto from_start = [&](int index) { return index < 0 ? index + length : index; };
    const int first = from_start(parts[0].value_or(0));
    const int end = parts.size() == 1 ? first + 1 : from_start(parts[1].value_or(length));
    const int step = parts.size() == 3 ? parts[2].value_or(1) : 1;
    if (step < 1) throw std::invalid_argument("a slice's step must be positive");
    if (first < 0 || end > length || first >= end) {
      throw std::invalid_argument("the index is out of range, or selects nothing: the length is " +
                                  std::to_string(length) + ", and indices start at 0");
    }
    Nodes selected;
    for (int i = first; i < end; i += step) selected.push_back(vector[i]);
    return selected;
  }

  const Constants& constants_;
  Graph& graph_;
  Quantities& quantities_;
  std::vector<Entry> stack_;
  size_t position_ = 0;
};

}  // namespace

Nodes compile(const std::string& text, const Constants& constants, Graph& graph,
              Quantities& quantities) {
  return Compiler(constants, graph, quantities).run(parse(text));
}

}  // namespace tandem::formula
