// What an algorithm of this plugin implements. The C ABI in plugin.cpp forwards to it.
#pragma once

#include <algorithm>
#include <memory>
#include <string>

#include "tandem/abi/algorithm.h"
#include "tandem/sdk/error.hpp"

struct TandemPolicy {
  virtual ~TandemPolicy() = default;
  virtual void act(const TandemActArgs& args) const = 0;
  virtual void infer(const TandemInferArgs& args) const = 0;
};

struct TandemLearner {
  virtual ~TandemLearner() = default;
  virtual const TandemPlan& plan() const = 0;
  virtual void start(const TandemStartArgs& args) = 0;
  virtual void observe(const TandemExperience& /*rollout*/) {}
  virtual void update(const TandemUpdateArgs& args) = 0;
  virtual std::unique_ptr<TandemPolicy> snapshot() const = 0;
  virtual void save(const TandemArchive& archive, TandemPart part) = 0;
  virtual void load(const TandemArchive& archive, TandemPart part) = 0;
  virtual void warm_start(const TandemWarmStartArgs& args) = 0;
  virtual void export_onnx(const TandemOnnxBuilder& builder) const = 0;
};

namespace tandem::algos {

std::unique_ptr<TandemLearner> make_ppo(const TandemLearnerArgs& args);
std::unique_ptr<TandemLearner> make_appo(const TandemLearnerArgs& args);
std::unique_ptr<TandemLearner> make_amp(const TandemLearnerArgs& args);
std::unique_ptr<TandemLearner> make_him(const TandemLearnerArgs& args);
std::unique_ptr<TandemLearner> make_hora(const TandemLearnerArgs& args);
std::unique_ptr<TandemLearner> make_distillation(const TandemLearnerArgs& args);
std::unique_ptr<TandemLearner> make_fastsac(const TandemLearnerArgs& args);
std::unique_ptr<TandemLearner> make_flashsac(const TandemLearnerArgs& args);
std::unique_ptr<TandemLearner> make_fasttd3(const TandemLearnerArgs& args);

// The host's, once the plugin is loaded.
inline void (*host_warning)(const char* message) = nullptr;
inline void warn(const std::string& message) {
  if (host_warning != nullptr) host_warning(message.c_str());
}

inline void stop_if_asked(const TandemUpdateArgs& args) {
  if (args.should_stop(args.context) != 0) throw sdk::Error(TANDEM_STOPPED, "stopped");
}

// For a plan's `device_bytes`.
inline uint64_t bytes_of_floats(double floats) {
  return static_cast<uint64_t>(std::min(floats * sizeof(float), 1e19));
}

}  // namespace tandem::algos
