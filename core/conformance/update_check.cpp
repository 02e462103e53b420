#include "conformance/update_check.hpp"

#include <algorithm>

#include "conformance/check.hpp"
#include "host/config.hpp"
#include "pipeline/feed.hpp"
#include "pipeline/inference.hpp"

namespace tandem::conformance {
namespace {

constexpr int kEnvs = 256, kObservations = 11, kCriticObservations = 14, kActions = 3;
// Enough for a learner to warm up its steps, capture them, and replay them on new experience.
constexpr int kUpdates = 3;

using Values = std::vector<double>;

// A learner, and the path by which experience reaches it.
struct Subject {
  Subject(const Catalog& catalog, const Device& device, Json settings)
      : device(device),
        config({"the check's settings", "", std::move(settings)}),
        learner(catalog, config.root(), {kObservations, kCriticObservations, kActions, {}}, device,
                {"default", 1, kEnvs}),
        layout(device, learner.plan(), learner.widths(), 0, ReplayPlace::kAuto),
        parcel(device, layout),
        feed(device, layout, 1) {
    learner.start();
  }
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;
  ~Subject() { device.drain(); }

  // From the parcel's rollout. Returns whether there was an update.
  bool learn(int64_t cycle) {
    const StopFlag never = false;
    feed.deliver(cycle, parcel);
    sdk::call(device.api().synchronize, parcel.arrived.get());
    if (parcel.to_observe != nullptr) learner.observe(*parcel.to_observe);
    if (parcel.to_learn != nullptr) learner.update(*parcel.to_learn, never);
    device.synchronize();
    return parcel.to_learn != nullptr;
  }
  Archive state() const {
    Archive archive;
    learner.save(archive, TANDEM_PART_ALL);
    return archive;
  }

  // Acts on one step of the parcel's rollout, and writes the actions there.
  void act(const TandemPolicy& policy, int64_t step, bool explore, const float* inferred) const {
    const TandemPlan& plan = learner.plan();
    const auto rows = [&](Column column) {
      return sdk::elements<float>(*parcel.rollout[column].rows(step * kEnvs, kEnvs));
    };
    const std::vector<int32_t> episode_step(kEnvs);
    std::vector<float> state(size_t{kEnvs} * plan.state_width);
    std::vector<float> scratch(size_t{kEnvs} * plan.scratch_width);
    const TandemActArgs args{.struct_size = sizeof(TandemActArgs),
                             .range = {0, kEnvs, 0},
                             .explore = explore ? 1 : 0,
                             .random_key = 1,
                             .step = acted++,
                             .observation = rows(kObservation),
                             .episode_step = episode_step.data(),
                             .action = rows(kAction),
                             .extra = rows(kExtra),
                             .state = state.data(),
                             .scratch = scratch.data(),
                             .inferred = inferred};
    sdk::call(learner.api().act, &policy, &args);
  }

  const Device& device;
  Config config;
  Learner learner;
  const FeedLayout layout;
  Parcel parcel;
  Feed feed;
  mutable uint64_t acted = 0;
};

// Random observations, and rewards that the policy's actions can raise.
void invent_rollout(const Subject& subject, sdk::Random& random) {
  const Columns& rollout = subject.parcel.rollout;
  for (const Column column :
       {kObservation, kCriticObservation, kNextObservation, kNextCriticObservation}) {
    std::generate_n(rollout.data(column), sdk::byte_size(rollout[column].tensor()) / sizeof(float),
                    [&] { return random.normal(); });
  }
  const Handle<TandemPolicy> policy = subject.learner.snapshot();
  for (int step = 0; step < subject.learner.plan().steps; ++step) {
    subject.act(*policy, step, true, nullptr);
  }
  for (int64_t row = 0; row < subject.layout.rollout_rows(); ++row) {
    const float seen = rollout.data(kObservation)[row * kObservations];
    rollout.data(kCriticObservation)[row * kCriticObservations] = seen;
    rollout.data(kReward)[row] = seen * rollout.data(kAction)[row * kActions];
    const auto chance = static_cast<uint8_t>(random.below(20));
    rollout.data<uint8_t>(kEnd)[row] = chance <= TANDEM_END_TRUNCATED ? chance : 0;
  }
}

Values values_of(const StoredTensor& tensor) {
  const auto as = [&]<class Element>(Element /*type*/) {
    const auto* first = reinterpret_cast<const Element*>(tensor.bytes.data());
    return Values(first, first + tensor.bytes.size() / sizeof(Element));
  };
  if (sdk::same_dtype(tensor.dtype, sdk::dtype_of<float>())) return as(float{});
  if (sdk::same_dtype(tensor.dtype, sdk::dtype_of<double>())) return as(double{});
  return as(uint8_t{});
}

// The distance from `expected` to `found`, as a share of that from `origin`, and at most 1.
double gap(const Values& found, const Values& expected, const Values& origin) {
  double error = 0;
  double change = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    error += std::pow(found[i] - expected[i], 2);
    change += std::pow(origin[i] - expected[i], 2);
  }
  return error == 0 ? 0 : error < change ? std::sqrt(error / change) : 1;
}

// Adam magnifies the rounding of small gradients, and an ulp can decide whether PPO clips a row, so
// these are far above the rounding itself. An update that does not happen scores about 1.
double tolerance_for(const TandemDeviceInfo& device) {
  return device.rounds_products != 0 ? 0.35 : 0.1;
}

// The root mean square of each tensor's gap, and the tensor with the widest.
std::pair<double, std::string> gap(const Archive& found, const Archive& expected,
                                   const Archive& origin) {
  double squares = 0;
  std::pair<double, std::string> widest;
  for (const auto& [name, tensor] : expected.tensors) {
    const double part =
        gap(values_of(found.at(name)), values_of(tensor), values_of(origin.at(name)));
    squares += part * part;
    widest = std::max(widest, {part, name});
  }
  return {std::sqrt(squares / static_cast<double>(expected.tensors.size())), widest.second};
}

void compare_inference(const Subject& subject, double tolerance) {
  const Handle<TandemPolicy> policy = subject.learner.snapshot();
  const auto actions = [&](const float* inferred) {
    subject.act(*policy, 0, false, inferred);
    const float* first = subject.parcel.rollout.data(kAction);
    return Values(first, first + ptrdiff_t{kEnvs} * kActions);
  };
  Inference inference(subject.device, subject.learner, subject.device.stream());
  const float* observations = subject.parcel.rollout.data(kObservation);
  inference.begin(*policy, 0, {0, 24, 0}, observations);
  inference.begin(*policy, 1, {24, kEnvs - 24, 0}, observations);
  inference.finish(0);
  inference.finish(1);
  const Values expected = actions(nullptr);
  const double error = gap(actions(inference.outputs()), expected, Values(expected.size()));
  expect(error <= tolerance,
         fmt::format("actions inferred on the device differ from the CPU's by {:.2g}", error));
}

}  // namespace

std::string check_updates(const Catalog& catalog, const Device& device,
                          const std::string& algorithm) {
  Config choice({"the check's settings", "", Json::object()});
  const Device cpu(catalog.select("accelerator", "cpu", choice.root(), "plugin",
                                  device.provider().plugin->runtime),
                   choice.root());
  // The device's own defaults, which a run there would use.
  Subject tested(catalog, device, {{"plugin", algorithm}});
  Subject reference(catalog, cpu, tested.config.resolved());

  sdk::Random random(1);
  std::pair<double, std::string> worst;
  for (int cycle = 0, updates = 0; updates < kUpdates; ++cycle) {
    // Each update starts from one state, or rounding errors would grow from one to the next.
    const Archive origin = reference.state();
    cpu.bind(1);
    invent_rollout(reference, random);
    reference.parcel.rollout.copy_to(tested.parcel.rollout, reference.layout.rollout_rows(),
                                     cpu.stream());
    updates += reference.learn(cycle) ? 1 : 0;
    device.bind(1);
    tested.learner.load(origin, TANDEM_PART_ALL);
    tested.learn(cycle);
    worst = std::max(worst, gap(tested.state(), reference.state(), origin));
  }
  const double tolerance = tolerance_for(device.info());
  std::string result =
      fmt::format("off by {:.2g} of the CPU's change (limit {})", worst.first, tolerance);
  expect(worst.first <= tolerance, fmt::format("{}, most in {}", result, worst.second));
  if (tested.learner.plan().inference_width > 0) compare_inference(tested, tolerance / 10);
  return result;
}

}  // namespace tandem::conformance
