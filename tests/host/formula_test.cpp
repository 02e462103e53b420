// The formulas' parser and register allocation, for the sanitizers. tests/cli checks their values.
#include <gtest/gtest.h>

#include "formula/parser.hpp"
#include "formula/program.hpp"
#include "tandem/sdk/names.hpp"
#include "tandem/sdk/random.hpp"
#include "tandem/sdk/sized.hpp"

namespace tandem::formula {
namespace {

TEST(Formulas, RandomTextIsParsedOrRefusedAtAPlaceWithinIt) {
  const std::vector<std::string> pieces{"(",    ")",   "[",    "]",    ",",
                                        ":",    "'",   "\"",   "+",    "-",
                                        "*",    "**",  "<",    "==",   "q",
                                        "sum(", "1",   ".",    "e9",   " ",
                                        "not",  " or", "'a*'", "\xff", std::string(1, 0)};
  sdk::Random random(1);
  int parsed = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    std::string text;
    for (auto count = random.below(9); count > 0; --count)
      text += pieces[random.below(std::ssize(pieces))];
    try {
      for (const Token& token : parse(text)) {
        ASSERT_EQ(text.substr(token.position, token.text.size()), token.text);
      }
      ++parsed;
    } catch (const FormulaError& error) {
      ASSERT_LE(error.position, text.size()) << text;
    }
  }
  EXPECT_GT(parsed, 200);
}

TEST(Formulas, ReusedRegistersGiveEachNodesValue) {
  constexpr int kEnvs = 27, kInputs = 4, kOutputs = 10;
  sdk::Random random(2);
  std::vector<double> qpos(size_t{kEnvs} * kInputs);
  for (double& value : qpos) value = random.uniform(-1, 1);
  Graph graph;
  Nodes nodes = graph.load(Array::kQpos, 0, kInputs);
  const auto any = [&] { return nodes[random.below(std::ssize(nodes))]; };
  for (int i = 0; i < 500; ++i) {
    const Op op = std::array{Op::kSubtract, Op::kAtan2, Op::kMax, Op::kClip}[random.below(4)];
    nodes.push_back(graph.apply(op, any(), any(), op == Op::kClip ? any() : -1));
  }
  std::vector<Assignment> outputs(kOutputs);
  for (int i = 0; i < kOutputs; ++i) outputs[i] = {{Array::kOutput, i}, any()};

  auto physics = sdk::sized<TandemPhysicsArrays>();
  physics.qpos = {qpos.data(), kInputs};
  std::vector<float> found(size_t{kEnvs} * kOutputs);
  auto call = sdk::sized<TandemTermCall>();
  call.physics = &physics;
  call.range = {1, kEnvs - 1, 0};
  call.output = found.data();
  call.output_stride = kOutputs;
  Program(graph, outputs, 0).run(call);
  for (ptrdiff_t env = 1; env < kEnvs; ++env) {
    std::vector<double> values(&qpos[env * kInputs], &qpos[env * kInputs] + kInputs);
    for (size_t id = kInputs; id < graph.nodes().size(); ++id) {
      const std::array<NodeId, 3> in = graph.nodes()[id].operands;
      with_function(graph.nodes()[id].op, [&](auto function) {
        values.push_back(function(values[in[0]], values[in[1]], in[2] < 0 ? 0 : values[in[2]]));
      });
    }
    for (const auto& output : outputs) {
      EXPECT_EQ(found[env * kOutputs + output.cell.column],
                static_cast<float>(values[output.value]));
    }
  }
}

TEST(Names, AStarStandsForAnyText) {
  for (const char* pattern : {"*", "FL_*", "*_joint", "F*hip*t", "**", "FL_hip_joint*"}) {
    EXPECT_TRUE(sdk::matches(pattern, "FL_hip_joint")) << pattern;
  }
  for (const char* pattern : {"", "FL", "*hip", "fl_*", "FL_hip_*_joint", "F?_hip_joint"}) {
    EXPECT_FALSE(sdk::matches(pattern, "FL_hip_joint")) << pattern;
  }
  EXPECT_FALSE(sdk::matches("*", ""));
}

}  // namespace
}  // namespace tandem::formula
