#include "conformance/update_check.hpp"

#include <algorithm>

#include "conformance/check.hpp"
#include "conformance/subject.hpp"
#include "pipeline/inference.hpp"

namespace tandem::conformance {
namespace {

// Enough for a learner to run its steps eagerly, capture them, and replay them on new experience.
constexpr int kUpdates = 3;

using Values = std::vector<double>;

Values values_of(const StoredTensor& tensor) {
  const auto as = [&]<class Element>(Element /*type*/) {
    const auto* first = reinterpret_cast<const Element*>(tensor.bytes.data());
    return Values(first, first + tensor.bytes.size() / sizeof(Element));
  };
  if (sdk::same_dtype(tensor.dtype, sdk::dtype_of<float>())) return as(float{});
  if (sdk::same_dtype(tensor.dtype, sdk::dtype_of<double>())) return as(double{});
  return as(uint8_t{});
}

// min(1, |found - expected| / |origin - expected|), in the Euclidean norm.
double relative_error(const Values& found, const Values& expected, const Values& origin) {
  double error = 0;
  double change = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    error += std::pow(found[i] - expected[i], 2);
    change += std::pow(origin[i] - expected[i], 2);
  }
  return error == 0 ? 0 : error < change ? std::sqrt(error / change) : 1;
}

// Far above rounding error, because Adam amplifies the error of small gradients. A skipped update
// scores about 1.
double tolerance_for(const TandemDeviceInfo& device) {
  return device.rounds_products != 0 ? 0.35 : 0.1;
}

// The RMS of the tensors' relative errors, and the name of the worst tensor.
std::pair<double, std::string> relative_error(const Archive& found, const Archive& expected,
                                              const Archive& origin) {
  double squares = 0;
  std::pair<double, std::string> worst;
  for (const auto& [name, tensor] : expected.tensors) {
    const double part =
        relative_error(values_of(found.at(name)), values_of(tensor), values_of(origin.at(name)));
    squares += part * part;
    worst = std::max(worst, {part, name});
  }
  return {std::sqrt(squares / static_cast<double>(expected.tensors.size())), worst.second};
}

void compare_inference(const Subject& subject, double tolerance) {
  const Handle<TandemPolicy> policy = subject.learner.snapshot();
  const auto actions = [&](const float* inferred) {
    const std::vector<float> found =
        subject.act(*policy, {.range = Subject::kAllEnvs, .explore = false, .inferred = inferred});
    return Values(found.begin(), found.end());
  };
  Inference inference(subject.device, subject.learner, subject.device.stream());
  const float* observations = subject.slot.rollout.data(Quantity::kObservation);
  const std::vector<float> state(size_t{Subject::kEnvs} * subject.learner.plan().state_width);
  inference.begin(*policy, 0, {0, 24, 0}, observations, state.data());
  inference.begin(*policy, 1, {24, Subject::kEnvs - 24, 0}, observations, state.data());
  inference.finish(0);
  inference.finish(1);
  const Values expected = actions(nullptr);
  const double error =
      relative_error(actions(inference.outputs()), expected, Values(expected.size()));
  expect(error <= tolerance,
         fmt::format("actions inferred on the device differ from the CPU's by {:.2g}", error));
}

}  // namespace

std::string check_updates(const Catalog& catalog, const Device& device,
                          const std::string& algorithm) {
  Config choice({"the check's settings", "", Json::object()});
  Config exact({"the check's settings", "", {{"precision", "float32"}}});
  const Device cpu(catalog.select("accelerator", "cpu", choice.root(), "plugin",
                                  device.provider().plugin->runtime),
                   exact.root());
  // Both learners use the algorithm's defaults for the device under test.
  const Provider provider = catalog.select("algorithm", algorithm, choice.root(), "plugin",
                                           device.provider().plugin->runtime);
  Config defaults;
  Subject tested(provider, defaults.root(), device);
  Config same({"the check's settings", "", defaults.resolved()});
  Subject reference(provider, same.root(), cpu);

  std::vector<std::pair<double, std::string>> errors;
  for (int cycle = 0; std::ssize(errors) < kUpdates; ++cycle) {
    // Each update starts from one state, or rounding errors would grow from one to the next.
    const Archive origin = reference.state();
    cpu.bind(1);
    reference.fill_random_rollout(cycle);
    reference.slot.rollout.copy_to(tested.slot.rollout, reference.layout.rollout_rows(),
                                   cpu.stream());
    const bool has_updated = reference.learn(cycle);
    device.bind(1);
    tested.learner.load(origin, TANDEM_PART_ALL);
    tested.learn(cycle);
    if (has_updated) errors.push_back(relative_error(tested.state(), reference.state(), origin));
  }
  // The median: a fault shows in every replayed update, and a sample that one ulp clips in only
  // one.
  std::sort(errors.begin(), errors.end());
  const auto& [error, tensor] = errors[kUpdates / 2];
  const double tolerance = tolerance_for(device.info());
  std::string result =
      fmt::format("off by {:.2g} of the CPU's change (limit {})", error, tolerance);
  expect(error <= tolerance, fmt::format("{}, most in {}", result, tensor));
  if (tested.learner.plan().inference_width > 0) compare_inference(tested, tolerance / 10);
  return result;
}

}  // namespace tandem::conformance
