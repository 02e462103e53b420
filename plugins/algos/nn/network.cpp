#include "nn/network.hpp"

#include <ATen/ops/cat.h>
#include <c10/util/accumulate.h>

namespace tandem::algos {
namespace {

class Chain : public Network {
 public:
  Chain(const std::string& name, NetworkPtr first, NetworkPtr second)
      : first_(std::move(first)), second_(std::move(second)), offset_(first_->parameter_count()) {
    const Sizes& a = first_->sizes();
    const Sizes& b = second_->sizes();
    sizes_ = {b.outputs, std::max(a.widest, b.widest), a.hidden_width + b.hidden_width,
              a.activations + b.activations};
    parameters_ = first_->parameters();
    for (Parameter parameter : second_->parameters()) {
      // Its inputs are the first network's outputs.
      if (parameter.growth.columns == Growth::kInputs) parameter.growth.columns = Growth::kFixed;
      parameter.name = "head/" + parameter.name;
      parameters_.push_back(std::move(parameter));
    }
    for (Parameter& parameter : parameters_) parameter.name = name + "/" + parameter.name;
  }

  Tensor forward(const Tensor& rows, const Tensor& flat, Memory& memory) const override {
    return second_->forward(first_->forward(rows, flat, memory), flat.slice(0, offset_), memory);
  }
  void freeze(const Tensor& flat, Ops& ops) const override {
    first_->freeze(flat, ops);
    second_->freeze(flat.slice(0, offset_), ops);
  }

 private:
  const NetworkPtr first_, second_;
  const int64_t offset_;
};

}  // namespace

Tensor Memory::final_state() const { return at::cat(final_, 1); }

int64_t Network::parameter_count() const {
  int64_t count = 0;
  for (const Parameter& parameter : parameters_) count += c10::multiply_integers(parameter.shape);
  return count;
}

std::vector<Tensor> Network::parts(const Tensor& flat) const {
  std::vector<int64_t> lengths;
  for (const Parameter& parameter : parameters_)
    lengths.push_back(c10::multiply_integers(parameter.shape));
  if (const int64_t rest = flat.size(0) - parameter_count(); rest > 0) lengths.push_back(rest);
  std::vector<Tensor> parts = flat.split_with_sizes(lengths);
  parts.resize(parameters_.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parameters_[i].shape.size() != 1) parts[i] = parts[i].view(parameters_[i].shape);
  }
  return parts;
}

NetworkPtr chain(const std::string& name, NetworkPtr first, NetworkPtr second) {
  return std::make_shared<Chain>(name, std::move(first), std::move(second));
}

}  // namespace tandem::algos
