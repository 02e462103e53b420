#include "conformance/algorithm_checks.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "conformance/check.hpp"

namespace tandem::conformance {
namespace {

using Actions = std::vector<float>;

constexpr Acting kDeterministic{.range = Subject::kAllEnvs, .explore = false};

// Trains through any warm-up and then `updates` updates. Returns the next cycle.
int64_t train_for(Subject& subject, int64_t cycle, int updates) {
  for (; updates > 0; ++cycle) {
    subject.fill_random_rollout(cycle);
    updates -= subject.learn(cycle) ? 1 : 0;
  }
  return cycle;
}

// The current policy's actions on a fixed set of observations.
Actions deterministic_actions(const Subject& subject) {
  subject.fill_random_rollout(0);
  return subject.act(*subject.learner.snapshot(), kDeterministic);
}

void check_acting(const MakeSubject& make) {
  const auto subject = make();
  train_for(*subject, 0, 1);
  const Handle<TandemPolicy> policy = subject->learner.snapshot();
  for (const bool explore : {true, false}) {
    const auto act = [&](TandemRange range, uint64_t key = 1) {
      return subject->act(*policy, {range, explore, key});
    };
    const Actions whole = act(Subject::kAllEnvs);
    expect(std::all_of(whole.begin(), whole.end(), [](float one) { return std::isfinite(one); }),
           "an action is not finite");
    expect(explore || act(Subject::kAllEnvs, 2) == whole, "it is random even without exploration");

    constexpr ptrdiff_t kFirst = 5, kEnd = 12;
    Actions expected(whole.size(), 99);
    std::copy(expected.begin(), expected.end(), subject->slot.rollout.data(Quantity::kAction));
    std::copy(&whole[kFirst * Subject::kActions], &whole[kEnd * Subject::kActions],
              &expected[kFirst * Subject::kActions]);
    expect(act({kFirst, kEnd - kFirst, 1}) == expected,
           "a row's action depends on its range, or rows outside the range were written");
  }
}

void check_snapshots(const MakeSubject& make) {
  const auto subject = make();
  const Handle<TandemPolicy> first = subject->learner.snapshot();
  const Actions before = deterministic_actions(*subject);
  train_for(*subject, 0, 2);
  expect(deterministic_actions(*subject) != before, "two updates left the policy as it was");
  expect(subject->act(*first, kDeterministic) == before, "an update changed an earlier snapshot");
}

void check_saving(const MakeSubject& make) {
  const auto original = make();
  const int64_t cycle = train_for(*original, 0, 2);
  for (const TandemPart part : {TANDEM_PART_WEIGHTS, TANDEM_PART_POLICY}) {
    Archive archive;
    // Weights are loaded from a full checkpoint, as in a real run.
    original->learner.save(archive, part == TANDEM_PART_WEIGHTS ? TANDEM_PART_ALL : part);
    const auto copy = make();
    copy->learner.load(archive, part);
    expect(deterministic_actions(*copy) == deterministic_actions(*original),
           "a loaded policy acts differently");
  }

  // Both learn from one feed, since the host saves replay, not the learner.
  const auto restored = make();
  restored->learner.load(original->state(), TANDEM_PART_ALL);
  train_for(*original, cycle, 1);
  const StopFlag never = false;
  original->slot.run_update(restored->learner, restored->device, never);
  expect(deterministic_actions(*restored) == deterministic_actions(*original),
         "a loaded learner went on differently; save every optimiser's state and counter");
}

void check_export(const MakeSubject& make) {
  using Names = std::set<std::string>;
  Names known{"obs"};
  const auto constant = [](void* names, const char* name, const DLTensor* /*tensor*/,
                           TandemError* error) {
    return sdk::guard(error, [&] {
      expect(static_cast<Names*>(names)->insert(name).second,
             fmt::format("the graph defines \"{}\" twice", name));
    });
  };
  const auto node = [](void* context, const char* op, TandemValue inputs, TandemValue outputs,
                       const TandemOnnxAttribute* /*attributes*/, size_t /*count*/,
                       TandemError* error) {
    return sdk::guard(error, [&] {
      Names& names = *static_cast<Names*>(context);
      for (const std::string name : std::span(inputs.texts, inputs.count)) {
        expect(name.empty() || names.contains(name),
               fmt::format("{} reads \"{}\" before anything makes it", op, name));
      }
      names.insert(outputs.texts, outputs.texts + outputs.count);
    });
  };
  const auto state = [](void* names, const char* name, int32_t /*width*/, TandemError* error) {
    return sdk::guard(error,
                      [&] { static_cast<Names*>(names)->insert(name + std::string("_in")); });
  };
  make()->learner.export_onnx({sizeof(TandemOnnxBuilder), &known, constant, node, state});
  expect(known.contains("action"), "the graph has no output \"action\"");
}

}  // namespace

std::vector<AlgorithmCheck> algorithm_checks() {
  return {{"acting", check_acting},
          {"snapshots", check_snapshots},
          {"saving and loading", check_saving},
          {"exporting", check_export}};
}

}  // namespace tandem::conformance
