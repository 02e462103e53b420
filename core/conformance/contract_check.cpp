#include <algorithm>
#include <cmath>

#include "conformance/check.hpp"
#include "conformance/physics_checks.hpp"

namespace tandem::conformance {
namespace {

constexpr const char* kDrivenPendulum = R"(
  <body><joint name='pivot' axis='0 1 0'/>
    <inertial pos='0 0 -0.5' mass='2' diaginertia='0.1 0.1 0.1'/></body>)";

bool all_within(const int32_t* values, int count, int low, int end) {
  return std::all_of(values, values + count,
                     [&](int value) { return value >= low && value < end; });
}

void expect_consistent(const TandemModelInfo& info) {
  const int joints = info.joints.count;
  expect(info.timestep > 0 && info.nv > 0 && info.nq >= info.nv && info.bodies.count > 1,
         "the model's description has no timestep, or nothing that moves");
  expect(all_within(info.body_parent, info.bodies.count, 0, info.bodies.count) &&
             all_within(info.geom_body, info.geoms.count, 0, info.bodies.count) &&
             all_within(info.joint_body, joints, 1, info.bodies.count) &&
             all_within(info.joint_type, joints, TANDEM_JOINT_FREE, TANDEM_JOINT_HINGE + 1) &&
             all_within(info.joint_qpos, joints, 0, info.nq) &&
             all_within(info.joint_qvel, joints, 0, info.nv) &&
             all_within(info.actuator_joint, info.actuators.count, -1, joints),
         "an index in the model's description is out of range");
}

// A batch of three ranges of `lanes` environments. Each environment starts in a different state.
struct Trial {
  explicit Trial(const Model& model)
      : width(model.lanes()),
        whole{0, 3 * width, 0},
        batch(model, {.timestep = model.info().timestep}, whole.count, 2) {
    for (int env = 0; env < whole.count; ++env) start(env);
    batch.reset(whole, std::vector<uint8_t>(whole.count, 1).data());
  }

  void start(int env) const {
    batch.write_home_state(env);
    const TandemRows qvel = batch.arrays().qvel;
    std::fill_n(row(qvel, env), qvel.width, 0.01 * (env + 1));
  }
  sdk::Numbers state(int first, int end) const {
    const TandemPhysicsArrays& arrays = batch.arrays();
    sdk::Numbers all(row(arrays.qpos, first), row(arrays.qpos, end));
    all.insert(all.end(), row(arrays.qvel, first), row(arrays.qvel, end));
    return all;
  }
  sdk::Numbers state() const { return state(0, whole.count); }

  int width;
  TandemRange whole;
  Batch batch;
};

}  // namespace

std::string check_contract(const Engine& engine) {
  const Provider& provider = engine.provider;
  Config example({provider.plugin->path,
                  provider.plugin->path.parent_path(),
                  provider.offer->example,
                  {},
                  {"provides", "physics", provider.offer->name, "example"}});
  std::string file = example.root().path("model", "");
  example.root().finish();
  if (file.empty()) file = write_model(engine.folder, kDrivenPendulum, "<motor joint='pivot'/>");
  const Model model(provider, engine.physics, file);
  expect_consistent(model.info());

  constexpr int kSteps = 4;
  const Trial together(model);
  Trial apart(model);
  const sdk::Numbers start = together.state();
  together.batch.step(together.whole, kSteps);
  expect(together.state() != start, "a step changed nothing");
  if (!model.can(TANDEM_PHYSICS_THREADS_ITSELF)) {
    const int width = apart.width;
    const sdk::Numbers others = apart.state(0, 2 * width);
    apart.batch.step({2 * width, width, 1}, kSteps);
    expect(apart.state(0, 2 * width) == others, "a step changed rows outside its range");
    apart.batch.step({0, 2 * width, 0}, kSteps);
    expect(apart.state() == together.state(), "a result depends on its range or its worker");
  }

  together.batch.step(together.whole, kSteps);
  Archive archive;
  together.batch.save(archive);
  apart.batch.restore(archive);
  std::vector<uint8_t> first_only(apart.whole.count);
  first_only[0] = 1;
  apart.start(0);
  apart.batch.arrays().qvel.data[0] = std::nan("");
  apart.batch.reset(apart.whole, first_only.data());
  apart.batch.step(apart.whole, kSteps);
  together.batch.step(together.whole, kSteps);
  expect(apart.state(1, apart.whole.count) == together.state(1, apart.whole.count),
         "after a restore and the reset of one environment, the others went on differently");
  expect(std::equal(first_only.begin(), first_only.end(), apart.batch.arrays().diverged),
         "NaN in one environment did not mark that one alone as diverged");
  return "";
}

}  // namespace tandem::conformance
