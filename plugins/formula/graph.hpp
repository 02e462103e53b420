// A formula as operations on single numbers. Vectors exist only while it is compiled.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <vector>

namespace tandem::formula {

inline constexpr size_t kMaxNodes = 20000;

enum class Op : uint8_t {
  kConstant,
  kLoad,
  kStore,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kPower,
  kNegate,
  kLess,
  kLessEqual,
  kEqual,
  kNotEqual,
  kMin,
  kMax,
  kClip,
  kWhere,
  kAbs,
  kSqrt,
  kExp,
  kLog,
  kSin,
  kCos,
  kTanh,
  kAtan2
};

// The arrays of a TandemTermCall.
enum class Array : uint8_t {
  kQpos,
  kQvel,
  kForces,
  kFrames,
  kContacts,
  kSensors,
  kAction,
  kPreviousAction,
  kCommands,
  kEpisodeStep,
  kEnd,
  kState,
  kOutput
};

struct Cell {
  Array array;
  int column;
};

// An index into the graph. Operands precede the nodes that use them.
using NodeId = int;
using Nodes = std::vector<NodeId>;

struct Node {
  Op op;
  std::array<NodeId, 3> operands{-1, -1, -1};
  double constant = 0;
  Cell cell{};  // of a load
};

struct Assignment {
  Cell cell;
  NodeId value;
  NodeId replaced = -1;  // a load of the cell that later values need, which so runs first
};

// Calls `visit` with the operation as a function of three numbers. As in NumPy, min, max and clip
// pass on NaN.
template <class Visit>
void with_function(Op op, Visit visit) {
  using X = double;
  static constexpr auto kMin = [](X a, X b, X) { return a < b || std::isnan(a) ? a : b; };
  static constexpr auto kMax = [](X a, X b, X) { return a > b || std::isnan(a) ? a : b; };
  // clang-format off
  switch (op) {
    case Op::kAdd:       return visit([](X a, X b, X) { return a + b; });
    case Op::kSubtract:  return visit([](X a, X b, X) { return a - b; });
    case Op::kMultiply:  return visit([](X a, X b, X) { return a * b; });
    case Op::kDivide:    return visit([](X a, X b, X) { return a / b; });
    case Op::kPower:     return visit([](X a, X b, X) { return std::pow(a, b); });
    case Op::kNegate:    return visit([](X a, X, X) { return -a; });
    case Op::kLess:      return visit([](X a, X b, X) { return a < b ? 1.0 : 0.0; });
    case Op::kLessEqual: return visit([](X a, X b, X) { return a <= b ? 1.0 : 0.0; });
    case Op::kEqual:     return visit([](X a, X b, X) { return a == b ? 1.0 : 0.0; });
    case Op::kNotEqual:  return visit([](X a, X b, X) { return a != b ? 1.0 : 0.0; });
    case Op::kMin:       return visit(kMin);
    case Op::kMax:       return visit(kMax);
    case Op::kClip:      return visit([](X a, X b, X c) { return kMin(kMax(a, b, 0), c, 0); });
    case Op::kWhere:     return visit([](X a, X b, X c) { return a != 0 ? b : c; });
    case Op::kAbs:       return visit([](X a, X, X) { return std::abs(a); });
    case Op::kSqrt:      return visit([](X a, X, X) { return std::sqrt(a); });
    case Op::kExp:       return visit([](X a, X, X) { return std::exp(a); });
    case Op::kLog:       return visit([](X a, X, X) { return std::log(a); });
    case Op::kSin:       return visit([](X a, X, X) { return std::sin(a); });
    case Op::kCos:       return visit([](X a, X, X) { return std::cos(a); });
    case Op::kTanh:      return visit([](X a, X, X) { return std::tanh(a); });
    case Op::kAtan2:     return visit([](X a, X b, X) { return std::atan2(a, b); });
    default:             return;
  }
  // clang-format on
}

// It folds constants, and shares equal nodes. Beyond kMaxNodes it throws std::length_error.
class Graph {
 public:
  NodeId constant(double value) { return add({.op = Op::kConstant, .constant = value}); }
  NodeId load(Array array, int column) { return add({.op = Op::kLoad, .cell = {array, column}}); }
  NodeId apply(Op op, NodeId a, NodeId b = -1, NodeId c = -1);

  Nodes load(Array array, int first, int count);
  // Element by element. The lengths are equal, or 1.
  Nodes map(Op op, const Nodes& a, const Nodes& b = {-1}, const Nodes& c = {-1});
  NodeId reduce(Op op, const Nodes& values);
  NodeId dot(const Nodes& a, const Nodes& b) { return reduce(Op::kAdd, map(Op::kMultiply, a, b)); }
  NodeId norm(const Nodes& a) { return apply(Op::kSqrt, dot(a, a)); }
  Nodes cross(const Nodes& a, const Nodes& b);
  // A world vector in the axes of a wxyz quaternion.
  Nodes rotate_inverse(const Nodes& quaternion, const Nodes& vector);
  Nodes rotate(Nodes quaternion, const Nodes& vector);
  // The rotation vector, in world axes, of the shortest turn from one quaternion to the other.
  Nodes rotation_error(const Nodes& from, const Nodes& to);

  const std::vector<Node>& nodes() const { return nodes_; }
  const Node& operator[](NodeId id) const { return nodes_[id]; }

 private:
  NodeId add(const Node& node);

  std::vector<Node> nodes_;
  std::map<std::tuple<Op, std::array<NodeId, 3>, uint64_t, Array, int>, NodeId> known_;
};

}  // namespace tandem::formula
