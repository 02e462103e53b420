// From a policy's actions to the engine's controls: clipping, the action terms, delay, and the
// motors' errors.
#pragma once

#include "env/delay.hpp"
#include "env/term_runner.hpp"

namespace tandem {

// Between steps, ctrl holds the commanded controls, as a deployed controller knows them.
class Actions {
 public:
  Actions(const Task& task, const TandemPhysicsArrays& physics, int envs);

  // Puts the robot's joints and controls at their default pose.
  void write_default_pose(int env) const;
  // Call it once the terms have written an episode's first controls.
  void reset_delays(const TermRunner& terms, TandemRange range, uint64_t step);
  // Clips `actions` in place, and runs the action terms.
  void apply(TermRunner& terms, TandemRange range, uint64_t step, Table<float>& actions) const;
  // Turns the commanded controls into those that the engine gets, and back after its step.
  void send(TandemRange range);
  void restore_controls(TandemRange range) const;

  void save(Archive& archive) const;
  // Call it after the physics arrays are restored.
  void restore(const Archive& archive);

 private:
  struct Delayed {
    const Term& term;
    DelayLine line;

    std::string stored_name() const {
      return term.id == "action" ? "env/delay" : "env/delay/" + term.id;
    }
  };

  auto controls(const Term& term, int env) const {
    return [&term, ctrl = row(physics_.ctrl, env)](int i) -> double& {
      return ctrl[term.actuators[i]];
    };
  }
  bool changes_controls() const { return !delayed_.empty() || task_.layout.has_motors; }
  void delay_in_substeps(const Term& term, DelayLine& line, int env) const;
  void apply_motor_errors(int env) const;
  void convert_actions(const Archive& archive, Delayed& delayed) const;

  const Task& task_;
  const TandemPhysicsArrays& physics_;
  const int envs_;
  std::vector<Delayed> delayed_;
  Table<double> commanded_;
};

}  // namespace tandem
