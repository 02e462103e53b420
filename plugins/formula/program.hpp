// A graph as instructions that each work on a block of environments.
#pragma once

#include "graph.hpp"
#include "tandem/abi/terms.h"

namespace tandem::formula {

class Program {
 public:
  // Registers lie on the stack. If they do not suffice, it throws std::length_error.
  static constexpr int kMaxRegisters = 1024;

  // The assignments run in order.
  Program(const Graph& graph, const std::vector<Assignment>& assignments, int state_width);

  // It does not allocate, and an environment's result does not depend on the range.
  void run(const TandemTermCall& call) const;

 private:
  struct Instruction {
    Node node;  // with registers for operands
    int result;
  };

  void allocate_registers();
  template <int kLanes>
  int run_blocks(const TandemTermCall& call, int first) const;

  std::vector<Instruction> instructions_;
  int state_width_;
};

}  // namespace tandem::formula
