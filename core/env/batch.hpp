// A physics plugin's batch, with the arrays that it reads and writes.
#pragma once

#include <array>
#include <deque>
#include <vector>

#include "env/model.hpp"
#include "host/archive.hpp"

namespace tandem {

// A batch's servos, randomised parameters, external wrenches and sensors.
struct BatchLayout {
  double timestep = 0;
  std::vector<TandemServo> servos{};
  std::vector<TandemParameter> parameters{};
  std::vector<int32_t> pushed_bodies{};
  std::vector<TandemFrame> frames{};
  std::vector<TandemContactPair> contacts{};
  std::vector<uint8_t> servo_takes_torque{};  // for each servo
  std::vector<int32_t> sensors{};             // of the model's sensor_model()
  int32_t sensor_width = 0;
  std::vector<TandemMotor> motors{};  // for each servo
  bool has_motors = false;            // otherwise the engine gets none
  bool step_reads_qvel = false;
};

// The parameter's value in the model or, for a servo's gain, in the layout.
double nominal_value(const Model& model, const BatchLayout& layout, TandemParameter parameter);

inline double* row(TandemRows rows, int env) {
  return rows.data + static_cast<ptrdiff_t>(env) * rows.width;
}

class Batch {
 public:
  // The engine's saved state. If it is absent, `restore` resets the engine from the arrays.
  static constexpr const char* kEngineState = "physics/engine";

  // The engine has a batch for each block.
  Batch(const std::vector<ModelBlock>& blocks, const BatchLayout& layout, int workers);
  Batch(const Model& model, const BatchLayout& layout, int envs, int workers)
      : Batch({{&model, {0, envs, 0}}}, layout, workers) {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  // Estimated memory of the batch plus one saved copy.
  static double bytes(const Model& model, const BatchLayout& layout, int envs, int workers);

  const TandemPhysicsArrays& arrays() const { return arrays_; }
  // Writes the model's home state, and nominal parameters and motors, into the environment's rows.
  void write_home_state(int env) const;
  void reset(TandemRange range, const uint8_t* mask) const;
  void step(TandemRange range, int substeps) const;

  void save(Archive& archive) const;
  void restore(const Archive& archive);

 private:
  // For an engine without sensors: a MuJoCo batch on the same state, which is only ever reset.
  struct SensorBatch {
    const Model* model = nullptr;
    TandemPhysicsArrays arrays{};
    std::vector<double> forces;
    std::vector<uint8_t> diverged, everyone;
    Handle<TandemBatch> handle{nullptr, nullptr};
  };

  // One of the engine's batches. Its arrays are the block's rows.
  struct Part : ModelBlock {
    void create_sensor_batch(const BatchLayout& layout, int workers);
    void compute_sensors(TandemRange local, const uint8_t* mask) const;
    // The part of the run's `envs` that lies here, as the engine counts it.
    TandemRange local(TandemRange envs) const;

    std::vector<double> nominal_parameters{};
    TandemPhysicsArrays arrays{};
    Handle<TandemBatch> handle{nullptr, nullptr};
    SensorBatch sensing{};
  };

  const Part& part_of(int env) const;

  int envs_;
  std::vector<std::vector<double>> storage_;
  std::vector<uint8_t> diverged_;
  TandemPhysicsArrays arrays_;
  std::deque<Part> parts_;
};

}  // namespace tandem
