// The simd engine's tendons, equalities, actuators, integrators, fluid and noslip.
#include <fmt/format.h>

#include "physics/comparison.hpp"

namespace tandem {
namespace {

// A free trunk with a two-joint leg and a tail on a ball joint, a free ball, and a mocap pad.
std::string creature(const std::string& extra) {
  return "<mujoco>" + extra + R"(<worldbody><geom name="floor" type="plane" size="0 0 1"/>
    <site name="hook" pos="0 0 0.6"/>
    <body name="trunk" pos="0 0 0.15"><freejoint name="root"/><site name="back" pos="0 0 0.08" euler="20 30 0"/>
      <geom name="trunk" size="0.08" pos="0.02 0 0"/>
      <body name="thigh" pos="0.1 0 0"><joint name="hip" axis="0 1 0" armature="0.002"/>
        <geom type="capsule" size="0.03" fromto="0 0 0 0.15 0 0"/><site name="thigh" pos="0.1 0 0.04"/>
        <body name="shin" pos="0.15 0 0"><joint name="knee" axis="0 1 1" armature="0.002"/>
          <geom type="capsule" size="0.03" fromto="0.05 0 0 0.15 0 0"/>
          <site name="toe" pos="0.15 0 0" euler="0 10 0"/></body></body>
      <body name="tail" pos="-0.1 0 0" euler="0 0 30"><joint name="tail" type="ball" class="tail" armature="0.002"/>
        <geom type="capsule" size="0.02" fromto="0 0 0 -0.15 0 0"/><site name="tip" pos="-0.15 0 0"/></body></body>
    <body name="ball" pos="0.35 0.2 0.1"><freejoint/><geom name="ball" size="0.06"/>
      <site name="ball" pos="0.05 0 0"/></body>
    <body name="pad" mocap="true" pos="0.1 0.1 0.01" euler="5 0 10"><geom type="box" size="0.3 0.3 0.02"/>
      <site name="pad" pos="0 0 0.2"/></body></worldbody>
    <default><default class="tail"/></default></mujoco>)";
}

std::string fixed_tendon(const std::string& attributes) {
  return "<tendon><fixed name='t' " + attributes +
         "><joint joint='hip' coef='0.5'/><joint joint='knee' coef='-1'/></fixed></tendon>";
}

std::string spatial_tendon(const std::string& attributes, const std::string& end = "toe") {
  return "<tendon><spatial name='t' " + attributes +
         "><site site='back'/><site site='thigh'/><site site='" + end + "'/></spatial></tendon>";
}

const std::string kImplicit = "<option integrator='implicitfast'/>";

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long models span several literals.
const std::vector<std::string> kFeatures{
    "<equality><joint joint1='knee' joint2='hip' polycoef='0.1 -0.5 0.2 0.1 -0.1'/></equality>",
    "<equality><joint joint1='knee' polycoef='0.3 0 0 0 0'/><joint joint1='hip' "
    "active='false'/></equality>",
    "<equality><connect body1='shin' body2='ball' anchor='0.1 0.1 0'/></equality>",
    "<equality><connect site1='toe' site2='tip' solref='0.1 1'/></equality>",
    "<equality><weld body1='ball' body2='shin' anchor='0.1 0 0' torquescale='0.2'/></equality>",
    "<equality><weld site1='pad' site2='toe' solref='0.1 1' solimp='0.5 0.9 0.5'/></equality>",
    "<equality><weld body1='ball'/></equality><option><flag equality='disable'/></option>",
    fixed_tendon("") + "<equality><tendon tendon1='t'/></equality>",
    fixed_tendon("range='-0.1 0.2' margin='0.02' frictionloss='0.05'"),
    fixed_tendon("stiffness='2' springlength='-0.1 0.1' damping='0.5'"),
    fixed_tendon("stiffness='2' damping='3'") + kImplicit,
    fixed_tendon("") + "<actuator><position tendon='t' gear='2' kp='1' kv='1'/></actuator>" +
        kImplicit,
    spatial_tendon("range='0.15 0.3' stiffness='30'"),
    spatial_tendon("stiffness='200' damping='50' springlength='0 0.3'") + kImplicit,
    spatial_tendon("damping='2' frictionloss='1'", "ball") + kImplicit,
    "<tendon><spatial range='0 0.7'><site site='hook'/><site site='back'/><pulley divisor='2'/>"
    "<site site='hook'/><site site='toe'/></spatial></tendon>",
    "<actuator><motor site='back' gear='1 2 3 0.1 0.2 -0.1'/><motor site='toe' gear='0 0 "
    "1'/></actuator>",
    "<actuator><motor joint='root' gear='1 0 2 0 0.2 0.1'/>"
    "<motor jointinparent='root' gear='0 1 0 0.3 0 0'/></actuator>",
    "<actuator><position joint='tail' gear='0.2 0.3 0' kp='3' kv='5'/>"
    "<motor jointinparent='tail' gear='0 0.1 0.1'/></actuator>" +
        kImplicit,
    "<actuator><damper joint='hip' kv='2' ctrlrange='0 1'/></actuator>",
    "<option density='800' viscosity='0.2' wind='0.5 0 0'/>",
    "<option density='800' viscosity='5' integrator='implicitfast'/>",
    "<option integrator='RK4' timestep='0.004'/>",
    "<option noslip_iterations='3'/>" + fixed_tendon("frictionloss='0.05'"),
    "<option noslip_iterations='3' cone='elliptic'/><default><joint "
    "frictionloss='0.02'/></default>",
    "<option noslip_iterations='2' cone='elliptic'/><default><geom condim='6' friction='1 0.02 "
    "0.01'/></default>",
};

BatchLayout randomised_layout() {
  constexpr int kTrunk = 1, kPad = 6;
  return {.parameters = {{TANDEM_FIELD_MASS, kTrunk, 0},
                         {TANDEM_FIELD_COM, kTrunk, 0},
                         {TANDEM_FIELD_BODY_POSE, kPad, 0},
                         {TANDEM_FIELD_BODY_POSE, kPad, 2},
                         {TANDEM_FIELD_BODY_POSE, kPad, 4}},
          .pushed_bodies = {kTrunk},
          .frames = {{TANDEM_OBJECT_BODY, kPad}, {TANDEM_OBJECT_BODY, 4}},
          .contacts = {{0, -1}, {1, -1}}};
}

TEST(SimdFeatures, EachStepsAsInMujocoWhenRandomised) {
  const TestFolder folder;
  for (const std::string& feature : kFeatures) {
    SCOPED_TRACE(feature);
    Comparison comparison;
    comparison.add(folder.write("creature.xml", creature(feature)), with_simd(),
                   randomised_layout(), 50, 10);
    comparison.expect_close(feature.find("noslip") == std::string::npos ? 1e-2 : 0.1);
  }
}

const std::string kActivations = R"(<actuator>
  <general joint="hip" dyntype="filter" dynprm="0.03" ctrlrange="-1 1"/>
  <position joint="knee" kp="1" kv="0.02" timeconst="0.01"/>
  <intvelocity joint="hip" kp="2" actrange="-0.02 0.05"/>
  <general joint="knee" dyntype="filterexact" dynprm="0.001" actearly="true" gaintype="affine" gainprm="0.3 0.1 -0.01"/>
  <general joint="knee" dyntype="integrator" group="1" forcerange="0.01 0.02"/>
  </actuator><option actuatorgroupdisable="1"/><keyframe><key act="0.1 0.2 0.01 0.3 0.4"/></keyframe>)";

TEST(SimdFeatures, EachIsIndependentOfItsNeighboursAndResumesExactly) {
  const TestFolder folder;
  std::vector<std::string> features = kFeatures;
  features.push_back(kActivations);
  for (const std::string& feature : features) {
    SCOPED_TRACE(feature);
    const std::string path = folder.write("creature.xml", creature(feature));
    EXPECT_EQ(run_with_neighbours(path, randomised_layout(), with_simd(), 3, 16),
              run_with_neighbours(path, randomised_layout(), with_simd(), 0, 1));
    expect_exact_resume(path, randomised_layout());
  }
}

TEST(SimdFeatures, ActivationsFollowMujocosThroughManySteps) {
  const TestFolder folder;
  for (const char* integrator : {"Euler", "implicitfast", "RK4"}) {
    SCOPED_TRACE(integrator);
    // With no contacts, the trajectories stay together.
    const std::string path = folder.write(
        "creature.xml",
        creature(kActivations +
                 fmt::format(
                     "<option integrator='{}' timestep='0.001'><flag contact='disable'/></option>",
                     integrator)));
    const Simulation sim(path, {}, 1, with_simd());
    const Simulation reference(path, {}, 1);
    for (const Simulation* one : {&sim, &reference}) {
      sdk::Random random(3);
      for (int step = 0; step < 30; ++step) {
        draw_inputs(*one, 0, random);
        if (step % 20 == 0) one->reset();
        one->batch.step(one->all, 10);
      }
    }
    EXPECT_LT(relative_error(values(sim.arrays.forces, 0), values(reference.arrays.forces, 0)),
              1e-4);
    EXPECT_LT(relative_error(values(sim.arrays.qvel, 0), values(reference.arrays.qvel, 0)), 1e-4);
  }
}

// A second-order method is 100 times further off.
TEST(SimdFeatures, RungeKuttaTumblesABodyAsMujocoDoes) {
  const TestFolder folder;
  const std::string path =
      folder.write("brick.xml", R"(<mujoco><option integrator="RK4" timestep="0.02"/>
    <worldbody><body><freejoint/><geom type="box" size="0.1 0.2 0.3"/></body></worldbody>
    <keyframe><key qvel="0 0 0 6 -9 4"/></keyframe></mujoco>)");
  const Simulation sim(path, {}, 1, with_simd());
  const Simulation reference(path, {}, 1);
  for (const Simulation* one : {&sim, &reference}) {
    one->reset();
    one->batch.step(one->all, 25);
  }
  EXPECT_LT(relative_error(values(sim.arrays.qpos, 0), values(reference.arrays.qpos, 0)), 1e-5);
}

TEST(SimdFeatures, ADrivenFourBarLinkageStaysClosed) {
  const TestFolder folder;
  const Simulation sim(folder.write("linkage.xml", R"(<mujoco>
    <default><joint axis="0 1 0" damping="0.01"/><geom type="capsule" size="0.01" contype="0"/></default>
    <worldbody><body><joint name="crank"/><geom fromto="0 0 0 0 0 0.1"/>
      <body pos="0 0 0.1"><joint/><geom fromto="0 0 0 0.3 0 0.1"/><site name="a" pos="0.3 0 0.1"/></body></body>
    <body pos="0.3 0 0"><joint/><geom fromto="0 0 0 0 0 0.2"/><site name="b" pos="0 0 0.2"/></body></worldbody>
    <equality><connect site1="a" site2="b" solref="0.005 1"/></equality>
    <actuator><velocity joint="crank" kv="0.2"/></actuator></mujoco>)"),
                       {.frames = {{TANDEM_OBJECT_SITE, 0}, {TANDEM_OBJECT_SITE, 1}}}, 1,
                       with_simd());
  sim.arrays.ctrl.data[0] = 10;
  sim.reset();
  for (int step = 0; step < 1500; ++step) {
    sim.batch.step(sim.all, 1);
    ASSERT_LT(mju_dist3(sim.arrays.frames.data, sim.arrays.frames.data + TANDEM_FRAME_WIDTH), 1e-3);
  }
  EXPECT_GT(sim.arrays.qpos.data[0], 3 * 2 * mjPI);
}

TEST(SimdFeatures, NoslipStopsABoxCreepingDownASlope) {
  const TestFolder folder;
  const auto creep = [&](int iterations) {
    const Simulation sim(folder.write("slope.xml", fmt::format(R"(<mujoco>
      <option gravity="4 0 -9" noslip_iterations="{}"/><worldbody><geom type="plane" size="0 0 1"/>
      <body pos="0 0 0.05"><freejoint/><geom type="box" size="0.1 0.1 0.05"/></body></worldbody></mujoco>)",
                                                               iterations)),
                         {}, 1, with_simd());
    sim.reset();
    sim.batch.step(sim.all, 500);
    return sim.arrays.qvel.data[0];
  };
  EXPECT_GT(creep(0), 1e-3);
  EXPECT_LT(std::abs(creep(10)), 2e-5);
}

// mj_setConst, which a randomised mass needs, would otherwise let go of the offset.
TEST(SimdFeatures, AWeldedBodyFollowsItsMocapBodyWhateverItsMass) {
  const TestFolder folder;
  const std::string path = folder.write("mocap.xml", R"(<mujoco><option gravity="0 0 0"/><worldbody>
    <body name="target" mocap="true"/><body name="hand" pos="0 0 0.1"><freejoint/><geom size="0.05"/></body>
    </worldbody><equality><weld body1="target" body2="hand"/></equality></mujoco>)");
  for (const Json& physics : {with_simd(), Json{{"plugin", "mujoco"}}}) {
    const Simulation sim(
        path, {.parameters = {{TANDEM_FIELD_BODY_POSE, 1, 0}, {TANDEM_FIELD_MASS, 2, 0}}}, 2,
        physics);
    *row(sim.arrays.parameters, 0) = 0.3;
    *row(sim.arrays.parameters, 1) = -0.2;
    sim.reset();
    sim.batch.step(sim.all, 500);
    EXPECT_NEAR(*row(sim.arrays.qpos, 0), 0.3, 1e-4) << physics;
    EXPECT_NEAR(*row(sim.arrays.qpos, 1), -0.2, 1e-4) << physics;
  }
}

TEST(SimdFeatures, CornersOfMujocoGiveItsResults) {
  const TestFolder folder;
  const auto pendulum = [](const std::string& joint) {
    return "<worldbody><body gravcomp='0.5'><joint name='j' axis='0 1 0' " + joint +
           "/><geom size='0.1' pos='0.4 0 0'/></body></worldbody>";
  };
  for (const std::string& model : std::vector<std::string>{
           pendulum("actuatorfrcrange='1 2'"),
           pendulum("actuatorfrcrange='-1 1' actuatorgravcomp='true'"),
           pendulum("") + "<option><flag spring='disable' damper='disable'/></option>",
           pendulum("") + "<option actuatorgroupdisable='2'/><actuator><motor joint='j' group='2' "
                          "forcerange='3 4'/></actuator>",
           pendulum("") + "<option><flag actuation='disable'/></option><actuator><motor joint='j' "
                          "forcerange='3 4'/></actuator>",
           "<worldbody><geom type='plane' size='0 0 1'/><body pos='0 0 0.2'><freejoint/>"
           "<geom size='0.2' mass='3e6'/></body></worldbody>",
           "<asset><hfield name='h' nrow='5' ncol='5' size='1 1 0.1 0.1'/></asset><worldbody>"
           "<geom type='hfield' hfield='h' pos='0 0 0.5'/><body pos='0.1 0.2 0.32'><freejoint/>"
           "<geom size='0.05'/></body></worldbody><option gravity='0 0 5'/>"}) {
    SCOPED_TRACE(model);
    const std::string path = folder.write("corner.xml", "<mujoco>" + model + "</mujoco>");
    const Simulation sim(path, {}, 1, with_simd());
    const Simulation reference(path, {}, 1);
    for (const Simulation* one : {&sim, &reference}) {
      one->reset();
      one->batch.step(one->all, 200);
    }
    EXPECT_LT(relative_error(values(sim.arrays.qpos, 0), values(reference.arrays.qpos, 0)), 2e-5);
  }
}

// NOLINTEND(bugprone-suspicious-missing-comma)
}  // namespace
}  // namespace tandem
