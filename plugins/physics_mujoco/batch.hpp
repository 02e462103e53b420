// A batch of environments. Each worker has one mjData, and loads an environment into it to step it.
#pragma once

#include <vector>

#include "model.hpp"
#include "model_patcher.hpp"
#include "motors.hpp"
#include "readout.hpp"

namespace tandem::mujoco {

class Batch {
 public:
  Batch(const Model& model, const TandemBatchArgs& args);
  static uint64_t bytes(const Model& model, const TandemBatchArgs& args);

  void reset(TandemRange range, const uint8_t* mask);
  void step(TandemRange range, int substeps);
  std::span<const std::byte> save() const { return std::as_bytes(std::span(states_)); }
  void restore(std::span<const std::byte> bytes);

 private:
  struct Worker {
    Worker(const mjModel& prototype, std::span<const TandemParameter> parameters);
    ModelPointer model;
    DataPointer data;
    ModelPatcher patcher;
  };

  Worker& worker(int index);
  mjtNum* state(int env) { return states_.data() + kHeaderSize + env * state_size_; }
  std::byte* patch(int env) { return patches_.data() + env * patch_size_; }
  // Loads the environment, runs `advance`, and reads out the result or reports divergence.
  template <class Advance>
  void simulate(Worker& worker, int env, Advance advance);

  static constexpr size_t kHeaderSize = 1;

  ModelPointer prototype_;
  int envs_;
  TandemPhysicsArrays arrays_;
  std::vector<TandemParameter> parameters_;
  std::vector<int32_t> pushed_bodies_;
  std::vector<TandemFrame> frames_;
  std::vector<TandemContactPair> contacts_;
  std::vector<Sensor> sensors_;
  Motors motors_;
  bool step_reads_qvel_;
  std::vector<std::unique_ptr<Worker>> workers_;

  size_t state_size_, patch_size_;
  std::vector<mjtNum> initial_state_;
  std::vector<mjtNum> states_;  // the format version, then each environment's state
  std::vector<std::byte> patches_;
};

}  // namespace tandem::mujoco
