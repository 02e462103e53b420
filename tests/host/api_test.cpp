// The C API, and structs of other sizes than today's at both sides of the ABI.
#include "support/runs.hpp"
#include "tandem/tandem.h"

namespace tandem {
namespace {

// The struct as another release would pass it: its first `size` bytes, with junk beyond today's.
// It fills its allocation, so a sanitizer sees any read past its end.
template <class Struct>
class Resized {
 public:
  Resized(Struct value, size_t size) : bytes_(size, std::byte{0xab}) {
    value.struct_size = size;
    std::memcpy(bytes_.data(), &value, std::min(size, sizeof(value)));
  }
  const Struct* get() const { return reinterpret_cast<const Struct*>(bytes_.data()); }

 private:
  std::vector<std::byte> bytes_;
};

struct Options {
  explicit Options(sdk::Texts settings) : list(std::move(settings)) {}
  sdk::TextList list;
  TandemOptions value{sizeof(value), nullptr, list.value().count, list.value().texts};
};

TEST(Api, TakesLongerAndShorterStructs) {
  const Resized options(Options({}).value, offsetof(TandemOptions, setting_count));
  const auto env = create(tandem_env_destroy, tandem_env_create, options.get());
  std::vector<float> observation(tandem_env_describe(env.get())->observation_width);
  float reward = 0;
  auto outputs = sdk::sized<TandemEnvOutputs>();
  outputs.observation = observation.data();
  outputs.reward = &reward;
  const TandemEnvResetArgs reset{0, nullptr, 0, &outputs, nullptr};
  sdk::call(tandem_env_reset, env.get(), Resized(reset, sizeof(reset) + 16).get());
  const std::vector<float> first = observation;

  const std::vector<float> actions(12);
  const Resized without_reward(outputs, offsetof(TandemEnvOutputs, reward));
  sdk::call(tandem_env_step, env.get(), actions.data(), without_reward.get());
  EXPECT_NE(observation, first);
  EXPECT_EQ(reward, 0);
  sdk::call(tandem_env_step, env.get(), actions.data(),
            Resized(outputs, sizeof(outputs) + 16).get());
  EXPECT_NE(reward, 0);
}

TEST(Api, RefusesNullPointers) {
  TandemSimulation* simulation = nullptr;
  EXPECT_THAT(refusal([&] { sdk::call(tandem_simulation_create, nullptr, nullptr, &simulation); }),
              HasSubstr("`model` is NULL"));
  EXPECT_THAT(refusal([] { sdk::call(tandem_env_step, nullptr, nullptr, nullptr); }),
              HasSubstr("NULL"));
  EXPECT_THAT(refusal([] { sdk::call(tandem_train, nullptr); }), HasSubstr("NULL"));
}

TEST_F(Runs, TheApiStopsOnRequestAndResumes) {
  const Options options({"plugin_path=" TEST_PLUGINS, "algorithm.plugin=linear",
                         "accelerator.plugin=staged", "task.episode_seconds=0.2"});
  const std::string run = path("run");
  TandemTrainArgs args{sizeof(args),
                       &options.value,
                       run.c_str(),
                       0,
                       nullptr,
                       [](void* /*context*/, const char* line) -> int32_t {
                         return Json::parse(line).at("iteration") == 2 ? 1 : 0;
                       }};
  TandemError error{};
  EXPECT_EQ(tandem_train(&args, &error), TANDEM_STOPPED) << error.message;
  EXPECT_THAT(logged("run", "iteration"), testing::ElementsAre(1, 2));
  args.options = nullptr;
  args.resume = 1;
  sdk::call(tandem_train, &args);
  train("whole", request());
  EXPECT_EQ(policy("run"), policy("whole"));
}

// Stands for a host of another release, whose TandemTermCall has `call_size` bytes.
size_t call_size = 0;
TandemTermApi real_term;

TEST(Sizes, ATermServesHostsWithShorterAndLongerCalls) {
  const auto rewards = [](size_t size) {
    TestEnv test({"task.rewards.alive.weight=1"});
    Term& term = test.task.rewards.terms.back();
    call_size = size;
    real_term = term.api;
    term.api.run = [](const TandemTerm* handle, const TandemTermCall* call, TandemError* error) {
      return real_term.run(handle, Resized(*call, call_size).get(), error);
    };
    return test.step().reward;
  };
  EXPECT_EQ(rewards(offsetof(TandemTermCall, shared)), rewards(sizeof(TandemTermCall)));
  EXPECT_EQ(rewards(sizeof(TandemTermCall) + 16), rewards(sizeof(TandemTermCall)));
}

TEST(Sizes, AnEngineServesAHostWithLongerStructs) {
  TestEnv test({});
  const Model& model = test.task.model;
  const TandemPhysicsArrays& arrays = test.env.physics();
  const Resized longer_arrays(arrays, sizeof(arrays) + 16);
  auto args = sdk::sized<TandemBatchArgs>();
  args.envs = args.workers = 1;
  args.timestep = 0.01;
  args.arrays = longer_arrays.get();
  const auto batch = create(model.api().destroy_batch, model.api().create_batch, model.handle(),
                            Resized(args, sizeof(args) + 16).get());
  const uint8_t everyone = 1;
  arrays.qpos.data[2] = 5;
  std::fill_n(arrays.qvel.data, arrays.qvel.width, 0.0);
  sdk::call(model.api().reset, batch.get(), TandemRange{0, 1, 0}, &everyone);
  sdk::call(model.api().step, batch.get(), TandemRange{0, 1, 0}, 10);
  EXPECT_NEAR(arrays.qvel.data[2], -0.981, 0.05);
}

}  // namespace
}  // namespace tandem
