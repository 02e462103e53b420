#include "graph.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <string>

namespace tandem::formula {

NodeId Graph::add(const Node& node) {
  const auto [found, is_new] =
      known_.try_emplace({node.op, node.operands, std::bit_cast<uint64_t>(node.constant),
                          node.cell.array, node.cell.column},
                         static_cast<NodeId>(nodes_.size()));
  if (is_new) nodes_.push_back(node);
  if (nodes_.size() > kMaxNodes) {
    throw std::length_error("has more than the limit of " + std::to_string(kMaxNodes) +
                            " operations on numbers; split it into several terms");
  }
  return found->second;
}

NodeId Graph::apply(Op op, NodeId a, NodeId b, NodeId c) {
  const auto is_constant = [&](NodeId id) { return id < 0 || nodes_[id].op == Op::kConstant; };
  const auto value = [&](NodeId id) { return id < 0 ? 0 : nodes_[id].constant; };
  if (is_constant(a) && is_constant(b) && is_constant(c)) {
    double result = 0;
    with_function(op, [&](auto function) { result = function(value(a), value(b), value(c)); });
    return constant(result);
  }
  // Small whole powers are products, which are far quicker than pow.
  if (op == Op::kPower && is_constant(b) && (value(b) == 2 || value(b) == 3 || value(b) == 4)) {
    const double exponent = value(b);
    const NodeId square = apply(Op::kMultiply, a, a);
    return exponent == 2 ? square : apply(Op::kMultiply, square, exponent == 3 ? a : square);
  }
  return add({.op = op, .operands = {a, b, c}});
}

Nodes Graph::load(Array array, int first, int count) {
  Nodes values(count);
  for (int i = 0; i < count; ++i) values[i] = load(array, first + i);
  return values;
}

Nodes Graph::map(Op op, const Nodes& a, const Nodes& b, const Nodes& c) {
  Nodes values(std::max({a.size(), b.size(), c.size()}));
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = apply(op, a[i % a.size()], b[i % b.size()], c[i % c.size()]);
  }
  return values;
}

NodeId Graph::reduce(Op op, const Nodes& values) {
  NodeId result = values.front();
  for (size_t i = 1; i < values.size(); ++i) result = apply(op, result, values[i]);
  return result;
}

Nodes Graph::cross(const Nodes& a, const Nodes& b) {
  const Nodes forward = map(Op::kMultiply, {a[1], a[2], a[0]}, {b[2], b[0], b[1]});
  return map(Op::kSubtract, forward, map(Op::kMultiply, {a[2], a[0], a[1]}, {b[1], b[2], b[0]}));
}

// For q = (w, r) and t = r x v, R^T v = v + 2 (r x t - w t).
Nodes Graph::rotate_inverse(const Nodes& quaternion, const Nodes& vector) {
  const Nodes r(quaternion.begin() + 1, quaternion.end());
  const Nodes t = cross(r, vector);
  const Nodes u = cross(r, t);
  const Nodes half = map(Op::kSubtract, u, map(Op::kMultiply, {quaternion[0]}, t));
  return map(Op::kAdd, vector, map(Op::kAdd, half, half));
}

Nodes Graph::rotate(Nodes quaternion, const Nodes& vector) {
  quaternion[0] = apply(Op::kNegate, quaternion[0]);
  return rotate_inverse(quaternion, vector);
}

// For (w, r) = to * from^-1, it is 2 atan2(|r|, |w|) sign(w) r / |r|.
Nodes Graph::rotation_error(const Nodes& from, const Nodes& to) {
  const Nodes a(to.begin() + 1, to.end());
  const Nodes b(from.begin() + 1, from.end());
  const NodeId w = dot(from, to);
  const Nodes r = map(Op::kSubtract, map(Op::kMultiply, {from[0]}, a),
                      map(Op::kAdd, map(Op::kMultiply, {to[0]}, b), cross(a, b)));
  const NodeId sine = norm(r);
  const NodeId half_angle = apply(Op::kAtan2, sine, apply(Op::kAbs, w));
  const NodeId factor =
      apply(Op::kWhere, apply(Op::kLess, w, constant(0)), constant(-2), constant(2));
  const NodeId scale = apply(Op::kDivide, apply(Op::kMultiply, factor, half_angle),
                             apply(Op::kMax, sine, constant(1e-300)));
  return map(Op::kMultiply, {scale}, r);
}

}  // namespace tandem::formula
