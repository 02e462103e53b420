// What an algorithm of this plugin implements. The C ABI in plugin.cpp forwards to it.
#pragma once

#include <memory>

#include "tandem/abi/algorithm.h"

struct TandemPolicy {
  virtual ~TandemPolicy() = default;
  virtual void act(const TandemActArgs& args) const = 0;
};

struct TandemLearner {
  virtual ~TandemLearner() = default;
  virtual const TandemPlan& plan() const = 0;
  virtual void start(const TandemStartArgs& args) = 0;
  virtual void update(const TandemUpdateArgs& args) = 0;
  virtual std::unique_ptr<TandemPolicy> snapshot() const = 0;
  virtual void save(const TandemArchive& archive) = 0;
  virtual void load(const TandemArchive& archive, TandemLoad what) = 0;
  virtual void export_onnx(const TandemOnnxBuilder& builder) const = 0;
};

namespace tandem::algos {

std::unique_ptr<TandemLearner> make_ppo(const TandemLearnerArgs& args);

}  // namespace tandem::algos
