#include "functions.hpp"

#include <stdexcept>

namespace tandem::formula {
namespace {

Nodes elementwise(Graph& graph, Op op, const std::string& name, const Values& operands) {
  std::array<Nodes, 3> nodes{Nodes{-1}, Nodes{-1}, Nodes{-1}};
  size_t length = 1;
  for (size_t i = 0; i < operands.size(); ++i) {
    nodes.at(i) = numbers_of(operands[i]);
    if (length > 1 && nodes[i].size() > 1 && nodes[i].size() != length) {
      throw std::invalid_argument(name + " gets vectors of " + std::to_string(length) + " and " +
                                  std::to_string(nodes[i].size()) +
                                  " values; give equal lengths, or a number");
    }
    length = std::max(length, nodes[i].size());
  }
  return graph.map(op, nodes[0], nodes[1], nodes[2]);
}

struct Call {
  Graph& graph;
  Quantities& quantities;
  const std::string& name;
  const Values& arguments;

  const Nodes& numbers(size_t i) const { return numbers_of(arguments[i]); }
  const Nodes& sized(size_t i, size_t length, const std::string& what) const {
    if (numbers(i).size() == length) return numbers(i);
    throw std::invalid_argument(name + " needs " + what + " of " + std::to_string(length) +
                                " values, and gets one of " + std::to_string(numbers(i).size()));
  }
  const Nodes& vector3(size_t i) const { return sized(i, 3, "vectors"); }
  const Nodes& quaternion(size_t i) const { return sized(i, 4, "quaternions"); }
  const std::string& first_name() const {
    if (arguments[0].names.size() == 1) return arguments[0].names[0];
    throw std::invalid_argument(name + " needs one name in quotes, as in " + name + "('NAME')");
  }
  sdk::Texts patterns() const {
    sdk::Texts all;
    for (const Value& argument : arguments) {
      if (argument.names.empty()) {
        throw std::invalid_argument(name + " needs names in quotes, as in " + name + "('NAME')");
      }
      all.insert(all.end(), argument.names.begin(), argument.names.end());
    }
    return all;
  }
};

struct Function {
  size_t fewest, most;  // arguments
  Nodes (*body)(const Call&);
};

template <Op kOp>
Nodes each(const Call& call) {
  return elementwise(call.graph, kOp, call.name, call.arguments);
}

template <Op kOp>
Nodes reduction(const Call& call) {
  return call.arguments.size() == 2 ? each<kOp>(call)
                                    : Nodes{call.graph.reduce(kOp, call.numbers(0))};
}

Nodes mean(const Call& call) {
  const Nodes total = reduction<Op::kAdd>(call);
  const auto count = static_cast<double>(call.numbers(0).size());
  return call.graph.map(Op::kDivide, total, {call.graph.constant(count)});
}

Nodes norm(const Call& call) { return {call.graph.norm(call.numbers(0))}; }
Nodes dot(const Call& call) { return {call.graph.reduce(Op::kAdd, each<Op::kMultiply>(call))}; }
Nodes cross(const Call& call) { return call.graph.cross(call.vector3(0), call.vector3(1)); }

template <Array kArray>
Nodes of_joints(const Call& call) {
  return call.quantities.joints(kArray, call.patterns());
}

template <int kFirst, int kCount = 3>
Nodes of_frame(const Call& call) {
  return call.quantities.frame(call.first_name(), kFirst, kCount);
}

Nodes local(const Call& call) {
  return call.graph.rotate_inverse(of_frame<TANDEM_FRAME_QUATERNION, 4>(call), call.vector3(1));
}

Nodes rotate(const Call& call) { return call.graph.rotate(call.quaternion(0), call.vector3(1)); }
Nodes rotation_error(const Call& call) {
  return call.graph.rotation_error(call.quaternion(0), call.quaternion(1));
}

template <NodeId (Quantities::*kFunction)(NodeId)>
Nodes over_episode(const Call& call) {
  Nodes values = call.numbers(0);
  for (NodeId& value : values) value = (call.quantities.*kFunction)(value);
  return values;
}

Nodes force(const Call& call) { return call.quantities.force(call.patterns()); }
Nodes air_time(const Call& call) { return call.quantities.air_time(call.patterns()); }
Nodes command(const Call& call) { return call.quantities.command(call.first_name()); }
Nodes sensor(const Call& call) { return call.quantities.sensor(call.first_name()); }

const std::map<std::string, Function>& functions() {
  static const std::map<std::string, Function> all{
      {"abs", {1, 1, each<Op::kAbs>}},
      {"sqrt", {1, 1, each<Op::kSqrt>}},
      {"exp", {1, 1, each<Op::kExp>}},
      {"log", {1, 1, each<Op::kLog>}},
      {"sin", {1, 1, each<Op::kSin>}},
      {"cos", {1, 1, each<Op::kCos>}},
      {"tanh", {1, 1, each<Op::kTanh>}},
      {"atan2", {2, 2, each<Op::kAtan2>}},
      {"clip", {3, 3, each<Op::kClip>}},
      {"where", {3, 3, each<Op::kWhere>}},
      {"sum", {1, 1, reduction<Op::kAdd>}},
      {"min", {1, 2, reduction<Op::kMin>}},
      {"max", {1, 2, reduction<Op::kMax>}},
      {"mean", {1, 1, mean}},
      {"norm", {1, 1, norm}},
      {"dot", {2, 2, dot}},
      {"cross", {2, 2, cross}},
      {"q", {1, SIZE_MAX, of_joints<Array::kQpos>}},
      {"qd", {1, SIZE_MAX, of_joints<Array::kQvel>}},
      {"pos", {1, 1, of_frame<TANDEM_FRAME_POSITION>}},
      {"quat", {1, 1, of_frame<TANDEM_FRAME_QUATERNION, 4>}},
      {"vel", {1, 1, of_frame<TANDEM_FRAME_LINEAR_VELOCITY>}},
      {"angvel", {1, 1, of_frame<TANDEM_FRAME_ANGULAR_VELOCITY>}},
      {"local", {2, 2, local}},
      {"rotate", {2, 2, rotate}},
      {"rotation_error", {2, 2, rotation_error}},
      {"initial", {1, 1, over_episode<&Quantities::initial>}},
      {"previous", {1, 1, over_episode<&Quantities::previous>}},
      {"peak", {1, 1, over_episode<&Quantities::peak>}},
      {"integral", {1, 1, over_episode<&Quantities::integral>}},
      {"force", {1, SIZE_MAX, force}},
      {"air_time", {1, SIZE_MAX, air_time}},
      {"command", {1, 1, command}},
      {"sensor", {1, 1, sensor}}};
  return all;
}

}  // namespace

const Nodes& numbers_of(const Value& value) {
  if (!value.numbers.empty()) return value.numbers;
  throw std::invalid_argument("needs numbers, and gets a name in quotes; write as in q('NAME')");
}

Nodes apply_unary(Graph& graph, const std::string& symbol, const Value& operand) {
  if (symbol == "not") return graph.map(Op::kEqual, numbers_of(operand), {graph.constant(0)});
  return symbol == "-" ? graph.map(Op::kNegate, numbers_of(operand)) : numbers_of(operand);
}

Nodes apply_binary(Graph& graph, const std::string& symbol, const Value& left, const Value& right) {
  static const std::map<std::string, Op> kOperators{
      {"+", Op::kAdd},        {"-", Op::kSubtract}, {"*", Op::kMultiply},   {"/", Op::kDivide},
      {"**", Op::kPower},     {"<", Op::kLess},     {"<=", Op::kLessEqual}, {">", Op::kLess},
      {">=", Op::kLessEqual}, {"==", Op::kEqual},   {"!=", Op::kNotEqual},  {"and", Op::kWhere},
      {"or", Op::kWhere}};
  // As in Python, "and" and "or" give one of their operands.
  const Values operands = symbol == "and"           ? Values{left, right, left}
                          : symbol == "or"          ? Values{left, left, right}
                          : symbol.starts_with('>') ? Values{right, left}
                                                    : Values{left, right};
  return elementwise(graph, kOperators.at(symbol), '"' + symbol + '"', operands);
}

sdk::Texts function_names() {
  sdk::Texts names;
  for (const auto& [name, function] : functions()) names.push_back(name);
  return names;
}

Nodes call_function(Graph& graph, Quantities& quantities, const std::string& name,
                    const Values& arguments) {
  const auto [fewest, most, body] = functions().at(name);
  if (arguments.size() < fewest || arguments.size() > most) {
    const std::string more = most == fewest     ? ""
                             : most == SIZE_MAX ? " or more"
                                                : " or " + std::to_string(most);
    throw std::invalid_argument(name + " takes " + std::to_string(fewest) + more +
                                (most == 1 ? " argument" : " arguments") + ", and gets " +
                                std::to_string(arguments.size()));
  }
  return body({graph, quantities, name, arguments});
}

}  // namespace tandem::formula
