// A physics plugin's batch, with the arrays that it reads and writes.
#pragma once

#include <array>
#include <vector>

#include "env/model.hpp"
#include "host/archive.hpp"

namespace tandem {

// What a batch drives, varies and reports.
struct BatchLayout {
  double timestep = 0;
  std::vector<TandemServo> servos{};
  std::vector<TandemParameter> parameters{};
  std::vector<int32_t> pushed_bodies{};
  std::vector<TandemFrame> frames{};
  std::vector<TandemContactPair> contacts{};
};

// The model's own, or for a gain, that of the layout's servo.
double nominal_value(const Model& model, const BatchLayout& layout, TandemParameter parameter);

inline double* row(TandemRows rows, int env) {
  return rows.data + static_cast<ptrdiff_t>(env) * rows.width;
}

class Batch {
 public:
  // In an archive. Without it, `restore` starts the engine afresh from the rows.
  static constexpr const char* kEngineState = "physics/engine";

  Batch(const Model& model, const BatchLayout& layout, int envs, int workers);
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  // About what the constructor and one saved copy take.
  static double bytes(const Model& model, const BatchLayout& layout, int envs, int workers);

  const TandemPhysicsArrays& arrays() const { return arrays_; }
  // Writes the model's home state and nominal parameters into the environment's rows.
  void write_home_state(int env) const;
  void reset(TandemRange range, const uint8_t* mask) const;
  void step(TandemRange range, int substeps) const;

  void save(Archive& archive) const;
  void restore(const Archive& archive);

 private:
  const Model& model_;
  int envs_;
  std::vector<double> nominal_parameters_;
  std::vector<std::vector<double>> storage_;
  std::vector<uint8_t> diverged_;
  TandemPhysicsArrays arrays_;
  Handle<TandemBatch> handle_{nullptr, nullptr};
};

}  // namespace tandem
