// An exported network, in ONNX Runtime.
#pragma once

#include "policy/description.hpp"

namespace deploy {

using Floats = std::vector<float>;

class Network {
 public:
  // Throws BadInput unless policy.onnx reproduces test_vectors.json.
  Network(const std::filesystem::path& folder, const Description& description);
  ~Network();

  // Zeroes the hidden state, as at the start of an episode.
  void reset();
  Floats act(Floats observation);
  // Makes a running `act`, and every later one, throw. Any thread may call it.
  void cancel();

 private:
  struct Runtime;
  // An input with its values, and its output. After the first port, each output is the next
  // step's input.
  struct Port {
    std::string input, output;
    Floats values;
    size_t output_width;
  };

  std::vector<Floats> run();
  void check(const Field& vectors);

  std::unique_ptr<Runtime> runtime_;
  std::vector<Port> ports_;
};

}  // namespace deploy
