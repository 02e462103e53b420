#include "program.hpp"

#include <algorithm>
#include <stdexcept>

namespace tandem::formula {
namespace {

// Calls `visit` with the array's first element and the width of its rows.
template <class Visit>
void with_rows(const TandemTermCall& call, Array array, int state_width, Visit visit) {
  const TandemPhysicsArrays& physics = *call.physics;
  const auto visit_rows = [&](TandemRows rows) { visit(rows.data, rows.width); };
  // clang-format off
  switch (array) {
    case Array::kQpos:           return visit_rows(physics.qpos);
    case Array::kQvel:           return visit_rows(physics.qvel);
    case Array::kForces:         return visit_rows(physics.forces);
    case Array::kFrames:         return visit_rows(physics.frames);
    case Array::kContacts:       return visit_rows(physics.contacts);
    case Array::kSensors:        return visit_rows(physics.sensors);
    case Array::kAction:         return visit(call.action, call.action_width);
    case Array::kPreviousAction: return visit(call.previous_action, call.action_width);
    case Array::kCommands:       return visit(call.commands, call.command_width);
    case Array::kEpisodeStep:    return visit(call.episode_step, 1);
    case Array::kEnd:            return visit(call.end, 1);
    default:                     return visit(call.state, state_width);
  }
  // clang-format on
}

}  // namespace

// A depth-first order keeps few values alive at once.
Program::Program(const Graph& graph, const std::vector<Assignment>& assignments, int state_width)
    : state_width_(state_width) {
  std::vector<bool> is_done(graph.nodes().size());
  for (const auto& [cell, value, replaced] : assignments) {
    for (Nodes stack{value, replaced < 0 ? value : replaced}; !stack.empty();) {
      const NodeId id = stack.back();
      const auto& operands = graph[id].operands;
      const auto* missing = std::find_if(operands.begin(), operands.end(), [&](NodeId other) {
        return other >= 0 && !is_done[other];
      });
      if (missing != operands.end()) {
        stack.push_back(*missing);
        continue;
      }
      if (!is_done[id]) instructions_.push_back({graph[id], id});
      is_done[id] = true;
      stack.pop_back();
    }
    instructions_.push_back({{.op = Op::kStore, .operands = {value, -1, -1}, .cell = cell}, value});
  }
  allocate_registers();
}

// Backwards: a value takes a register at its last use, and frees it where it is computed.
void Program::allocate_registers() {
  std::map<NodeId, int> registers;
  std::vector<int> unused(kMaxRegisters);
  for (int i = 0; i < kMaxRegisters; ++i) unused[i] = kMaxRegisters - 1 - i;
  for (auto instruction = instructions_.rbegin(); instruction != instructions_.rend();
       ++instruction) {
    if (instruction->node.op != Op::kStore) {
      // A load that was moved before its cell's store may have no use.
      if (!registers.contains(instruction->result)) {
        instruction->result = -1;
        continue;
      }
      unused.push_back(instruction->result = registers.at(instruction->result));
    }
    for (NodeId& operand : instruction->node.operands) {
      if (operand >= 0 && !registers.contains(operand)) {
        if (unused.empty()) {
          throw std::length_error("needs more than the limit of " + std::to_string(kMaxRegisters) +
                                  " numbers at once; split it into several terms");
        }
        registers[operand] = unused.back();
        unused.pop_back();
      }
      operand = operand < 0 ? 0 : registers[operand];
    }
  }
  std::erase_if(instructions_, [](const Instruction& one) { return one.result < 0; });
}

// Runs whole blocks from the environment `first` on, and returns the first that is left.
template <int kLanes>
[[gnu::flatten]] int Program::run_blocks(const TandemTermCall& call, int first) const {
  using Block = std::array<double, kLanes>;
  alignas(64) std::array<Block, kMaxRegisters> registers;
  registers[0] = {};  // which stands for an absent operand
  for (; first + kLanes <= call.range.first + call.range.count; first += kLanes) {
    for (const Instruction& instruction : instructions_) {
      const Node& node = instruction.node;
      const Block& a = registers[node.operands[0]];
      if (node.op == Op::kStore) {
        const bool is_state = node.cell.array == Array::kState;
        const ptrdiff_t stride = is_state ? state_width_ : call.output_stride;
        float* cell = (is_state ? call.state : call.output) + first * stride + node.cell.column;
        for (int i = 0; i < kLanes; ++i) cell[i * stride] = static_cast<float>(a[i]);
        continue;
      }
      Block& result = registers[instruction.result];
      if (node.op == Op::kConstant) {
        result.fill(node.constant);
      } else if (node.op == Op::kLoad) {
        with_rows(call, node.cell.array, state_width_, [&](const auto* rows, ptrdiff_t stride) {
          const auto* cell = rows + first * stride + node.cell.column;
          for (int i = 0; i < kLanes; ++i) result[i] = cell[i * stride];
        });
      } else {
        with_function(node.op, [&](auto function) {
          const Block& b = registers[node.operands[1]];
          const Block& c = registers[node.operands[2]];
          Block values;
          for (int i = 0; i < kLanes; ++i) values[i] = function(a[i], b[i], c[i]);
          result = values;
        });
      }
    }
  }
  return first;
}

void Program::run(const TandemTermCall& call) const {
  run_blocks<1>(call, run_blocks<8>(call, run_blocks<16>(call, call.range.first)));
}

}  // namespace tandem::formula
