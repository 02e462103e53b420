// The interface of a network: its parameters' shapes, its forward pass, and its frozen form. It
// holds no values, so it costs nothing to make, and a Model gives it weights.
#pragma once

#include <functional>

#include "acting/ops.hpp"
#include "cpu/fused_network.hpp"
#include "tandem/sdk/mirror.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem::algos {

struct Parameter {
  using Initializer = std::function<double(sdk::Random&)>;
  static Initializer uniform(double bound) {
    return [bound](sdk::Random& random) { return random.uniform(-bound, bound); };
  }
  static Initializer constant(double value) {
    return [value](sdk::Random& /*random*/) { return value; };
  }

  std::string name;
  std::vector<int64_t> shape;
  Initializer init;  // sampled on the host, so that all devices start from the same weights
  Growth growth{};
};

// The hidden state of N sequences of T steps. Their rows are step-major: row t N + n.
class Memory {
 public:
  // For a network that has none.
  Memory() = default;
  // `initial` is [N, hidden_width]. `continues` is [T, N], and 0 where the step ended its episode;
  // if it is undefined, T is 1.
  explicit Memory(Tensor initial, Tensor continues = {})
      : initial_(std::move(initial)), continues_(std::move(continues)) {}

  const Tensor& continues() const { return continues_; }
  // Each recurrent layer takes its columns of the initial state, and gives back its final state.
  Tensor take(int64_t width) {
    return initial_.narrow(1, std::exchange(taken_, taken_ + width), width);
  }
  void give(const Tensor& state) { final_.push_back(state.to(initial_.scalar_type())); }
  // The state after the last step, which is zero where that ended an episode.
  Tensor final_state() const;

 private:
  Tensor initial_, continues_;
  int64_t taken_ = 0;
  std::vector<Tensor> final_;
};

class Network {
 public:
  struct Sizes {
    int outputs = 0;
    int widest = 0;          // the widest of its input and its ops' outputs
    int hidden_width = 0;    // the floats of state that it keeps between steps
    double activations = 0;  // floats saved per row for the backward pass
  };

  virtual ~Network() = default;

  // `rows` is [B, inputs]; `flat` begins with the parameters. Must be capturable (Graphs::run).
  virtual Tensor forward(const Tensor& rows, const Tensor& flat, Memory& memory) const = 0;
  // Appends the same function for acting and export. `flat` is on the CPU.
  virtual void freeze(const Tensor& flat, Ops& ops) const = 0;

  // Optional: the same function and its gradient for the CPU's fused update.
  virtual FusedMembers fuse(bool /*bfloat16*/) const { return {}; }
  // Optional: a signed permutation P of the parameters such that, if P leaves them unchanged, the
  // network is equivariant: f(inputs(x)) = outputs(f(x)). It is as large as the parameters, so it
  // is asked for only after the host's check of memory.
  virtual bool has_parameter_mirror() const { return false; }
  virtual sdk::Mirror parameter_mirror(const sdk::Mirror& /*inputs*/,
                                       const sdk::Mirror& /*outputs*/) const {
    return {};
  }

  const Sizes& sizes() const { return sizes_; }
  const std::vector<Parameter>& parameters() const { return parameters_; }
  int64_t parameter_count() const;

 protected:
  // A view of `flat` for each parameter.
  std::vector<Tensor> parts(const Tensor& flat) const;

  // A constructor fills these.
  Sizes sizes_;
  std::vector<Parameter> parameters_;
};
using NetworkPtr = std::shared_ptr<const Network>;

// second(first(rows)). Their parameters are stored under NAME/ and NAME/head/.
NetworkPtr chain(const std::string& name, NetworkPtr first, NetworkPtr second);

}  // namespace tandem::algos
