// The simd engine's collisions: every pair of shapes, and how bodies behave on them.
#include <fmt/format.h>

#include "physics/comparison.hpp"

namespace tandem {
namespace {

// Meshes of a rock, a brick and a large slab, and rough and level height fields.
std::string with_assets(const std::string& world, const std::string& rest = "") {
  sdk::Random random(4);
  std::string rock, heights;
  for (int i = 0; i < 40; ++i) {
    std::array<mjtNum, 3> point{random.normal(), random.normal(), random.normal()};
    mju_normalize3(point.data());
    rock += fmt::format("{} {} {} ", 0.1 * point[0], 0.12 * point[1], 0.08 * point[2]);
  }
  for (int i = 0; i < 30 * 30; ++i) heights += fmt::format("{} ", random.uniform());
  return fmt::format(R"(<mujoco><asset><mesh name="rock" vertex="{0}"/>
    <mesh name="brick" vertex="{1}" scale="0.1 0.13 0.06"/><mesh name="slab" vertex="{1}" scale="0.6 0.6 0.5"/>
    <hfield name="rough" nrow="30" ncol="30" size="3 3 0.06 0.3" elevation="{2}"/>
    <hfield name="level" nrow="81" ncol="81" size="2 2 1 1"/></asset>
    <worldbody>{3}</worldbody>{4}</mujoco>)",
                     rock, "1 1 1 1 1 -1 1 -1 1 1 -1 -1 -1 1 1 -1 1 -1 -1 -1 1 -1 -1 -1", heights,
                     world, rest);
}

std::string free_body(const std::string& geom, const std::string& pose,
                      const std::string& site = "") {
  return "<body " + pose + "><freejoint/><geom " + geom + "/>" + site + "</body>";
}

const std::string kBlock = "type='box' size='0.1 0.13 0.06'", kBrick = "type='mesh' mesh='brick'",
                  kCylinder = "type='cylinder' size='0.1 0.06'";
const std::vector<std::string> kSolids{"size='0.1'",
                                       "type='capsule' size='0.05 0.12'",
                                       "type='ellipsoid' size='0.1 0.14 0.06'",
                                       kCylinder,
                                       kBlock,
                                       kBrick,
                                       "type='mesh' mesh='rock'"};
const std::string kPlane = "<geom type='plane' size='0 0 1'/>",
                  kTable = "<geom type='box' size='0.6 0.6 0.5' pos='0 0 -0.5'/>",
                  kSlab = "<geom type='mesh' mesh='slab' pos='0 0 -0.5'/>",
                  kLevel = "<geom type='hfield' hfield='level'/>",
                  kRough = "<geom type='hfield' hfield='rough' pos='0 0 -0.06'/>";

TEST(SimdShapes, EveryPairStepsAsInMujoco) {
  const TestFolder folder;
  for (const std::string& ground : std::vector<std::string>{
           kPlane, kTable, kSlab, "<geom size='3' pos='0 0 -3'/>",
           "<geom type='capsule' size='2 1' pos='0 0 -2' euler='90 0 0'/>",
           "<geom type='ellipsoid' size='3 2 0.5' pos='0 0 -0.5' margin='0.005'/>",
           "<geom type='cylinder' size='1 0.5' pos='0 0 -0.5'/>"}) {
    for (const std::string& solid : kSolids) {
      SCOPED_TRACE(ground + solid);
      Comparison comparison;
      comparison.add(
          folder.write(
              "pair.xml",
              with_assets(ground + free_body(solid, "pos='0.03 0.02 0.15' euler='3 2 10'"))),
          with_simd(), {.contacts = {{0, -1}}}, 32, 16);
      EXPECT_GT(comparison.contacts.size(), 100);
      EXPECT_LT(percentile(comparison.qvel, 50), 1e-3);
      EXPECT_LT(percentile(comparison.qvel, 95), 1e-2);
    }
  }
}

// Edges and corners meet here, where a body falls on the rim of another that is as small.
TEST(SimdShapes, MovingSolidsOfOneSizeStepAsInMujoco) {
  const TestFolder folder;
  for (size_t first = 0; first < kSolids.size(); ++first) {
    for (size_t second = first; second < kSolids.size(); ++second) {
      SCOPED_TRACE(kSolids[first] + kSolids[second]);
      const std::string path = folder.write(
          "pair.xml",
          with_assets(free_body(kSolids[first], "pos='0 0 0'", "<site name='a'/>") +
                          free_body(kSolids[second], "pos='0.05 0 0.25' euler='20 30 0'",
                                    "<site name='b'/>"),
                      "<option gravity='0 0 0'/><tendon><spatial stiffness='100' damping='5' "
                      "springlength='0'>"
                      "<site site='a'/><site site='b'/></spatial></tendon>"));
      Comparison comparison;
      comparison.add(path, with_simd(), {.contacts = {{0, -1}}}, 32, 16);
      EXPECT_GT(comparison.contacts.size(), 100);
      EXPECT_LT(percentile(comparison.qvel, 50), 1e-3);
      EXPECT_LT(percentile(comparison.qvel, 95), 3e-2);
      EXPECT_EQ(run_with_neighbours(path, first_geoms(), with_simd(), 3, 16),
                run_with_neighbours(path, first_geoms(), with_simd(), 0, 1));
      expect_exact_resume(path, first_geoms());
    }
  }
}

// The final qpos and qvel of one environment.
sdk::Numbers settle(const std::string& xml, int steps, const Json& physics = with_simd()) {
  const TestFolder folder;
  const Simulation sim(folder.write("scene.xml", xml), {}, 1, physics);
  sim.reset();
  sim.batch.step(sim.all, steps);
  EXPECT_EQ(sim.arrays.diverged[0], 0);
  return outputs(sim, 0);
}

TEST(SimdShapes, LevelGroundActsAsThePlaneDoes) {
  const std::string sliding =
      "<option gravity='2 0.5 -9.81'/><default><geom friction='0.1'/></default>";
  for (const std::string& solid : kSolids) {
    SCOPED_TRACE(solid);
    const std::string body = free_body(solid, "pos='-0.513 0.027 0.15' euler='90 20 0'");
    const sdk::Numbers on_plane = settle(with_assets(kPlane + body, sliding), 500);
    EXPECT_GT(on_plane[0], -0.1);
    EXPECT_LT(mju_dist3(settle(with_assets(kLevel + body, sliding), 500).data(), on_plane.data()),
              0.01);
  }
}

// MuJoCo's own contacts with prisms are too erratic to compare with, so this samples the surface.
TEST(SimdShapes, SolidsRestOnRoughGroundWithoutSinkingOrHovering) {
  const TestFolder folder;
  for (const std::string& solid : kSolids) {
    SCOPED_TRACE(solid);
    const std::string path =
        folder.write("rough.xml", with_assets(kRough + free_body(solid, "pos='0 0 0.2'")));
    constexpr int kEnvs = 24;
    const Simulation sim(path, {}, kEnvs, with_simd());
    sdk::Random random(5);
    for (int env = 0; env < kEnvs; ++env) {
      randomise_state(sim, env, random);
      for (int i = 0; i < 2; ++i) row(sim.arrays.qpos, env)[i] = random.uniform(-0.5, 0.5);
      for (int i = 0; i < 6; ++i) row(sim.arrays.qvel, env)[i] *= 0.2;
    }
    sim.reset();
    sim.batch.step(sim.all, 1000);
    const PlainMujoco plain(path);
    sdk::Numbers gaps;
    for (int env = 0; env < kEnvs; ++env) {
      mju_copy(plain.d->qpos, row(sim.arrays.qpos, env), 7);
      mj_kinematics(plain.m, plain.d);
      double gap = HUGE_VAL;
      for (int cell = 0; cell < 100 * 100; ++cell) {
        const int row = cell / 100, column = cell % 100;
        const double x = plain.d->qpos[0] + 0.004 * (column - 50),
                     y = plain.d->qpos[1] + 0.004 * (row - 50);
        const std::array above{x, y, 1.0}, below{x, y, -1.0}, down{0.0, 0.0, -1.0},
            up{0.0, 0.0, 1.0};
        const double to_solid =
            plain.m->geom_type[1] == mjGEOM_MESH
                ? mj_rayMesh(plain.m, plain.d, 1, below.data(), up.data(), nullptr)
                : mju_rayGeom(plain.d->geom_xpos + 3, plain.d->geom_xmat + 9,
                              plain.m->geom_size + 3, below.data(), up.data(),
                              plain.m->geom_type[1], nullptr);
        if (to_solid < 0) continue;
        gap = std::min(
            gap,
            to_solid + mj_rayHfield(plain.m, plain.d, 0, above.data(), down.data(), nullptr) - 2);
      }
      gaps.push_back(gap);
    }
    EXPECT_GT(percentile(gaps, 0), -3e-3);
    EXPECT_LT(percentile(gaps, 75), 1.5e-3);
  }
}

TEST(SimdShapes, AStackOfFiveStands) {
  for (const std::string& ground : {kPlane, kTable, kSlab, kLevel}) {
    for (const std::string& solid : {kBlock, kBrick, kCylinder}) {
      // Exactly aligned, and askew.
      for (const double offset : {0.0, 0.005}) {
        SCOPED_TRACE(ground + solid + std::to_string(offset));
        std::string world = ground;
        for (int i = 0; i < 5; ++i) {
          world += free_body(solid, fmt::format("pos='{} 0 {}' euler='0 0 {}'", offset * i,
                                                0.061 + 0.121 * i, 3000 * offset * i));
        }
        const sdk::Numbers state = settle(with_assets(world), 2500);
        const std::array top{4 * offset, 0.0, 0.54};
        EXPECT_LT(mju_dist3(&state[28], top.data()), 5e-3);
        EXPECT_LT(mju_norm(&state[35], 30), 0.02);
      }
    }
  }
}

TEST(SimdShapes, ACylinderRollsStraight) {
  for (const std::string& ground : {kPlane, kTable, kSlab, kLevel}) {
    SCOPED_TRACE(ground);
    const sdk::Numbers state =
        settle(with_assets(ground + free_body(kCylinder, "pos='-0.5 0.013 0.1' euler='90 0 0'"),
                           "<keyframe><key qvel='0.5 0 0 0 0 -5'/></keyframe>"),
               1000);
    EXPECT_NEAR(state[0], 0.5, 0.02);
    EXPECT_NEAR(state[1], 0.013, 1e-3);
    EXPECT_NEAR(state[2], 0.1, 1e-3);
  }
}

TEST(SimdShapes, AGripperLiftsACubeAndDropsItWhenOpened) {
  const TestFolder folder;
  for (const std::string& cube : {kBlock, kBrick}) {
    for (const char* pad :
         {"type='box' size='0.01 0.04 0.03'", "type='cylinder' size='0.03 0.01' euler='0 90 0'",
          "type='capsule' size='0.01 0.04' euler='90 0 0'"}) {
      SCOPED_TRACE(cube + pad);
      const std::string gripper = fmt::format(R"(<body pos="0 0 0.07" gravcomp="1">
        <joint name="lift" type="slide" damping="100"/><geom size="0.05" pos="0 0 0.2"/>
        <body pos="-0.13 0 0"><joint name="left" type="slide" axis="1 0 0" damping="20" armature="1"/><geom {0}/></body>
        <body pos="0.13 0 0"><joint name="right" type="slide" axis="-1 0 0" damping="20" armature="1"/><geom {0}/></body></body>)",
                                              pad);
      const Simulation sim(
          folder.write(
              "gripper.xml",
              with_assets(kTable + free_body(cube + " mass='0.3'", "pos='0 0 0.06'") + gripper,
                          R"(<option cone="elliptic" impratio="10"/>
          <tendon><fixed name="grip"><joint joint="left" coef="1"/><joint joint="right" coef="1"/></fixed></tendon>
          <equality><joint joint1="left" joint2="right"/></equality>
          <actuator><motor tendon="grip"/><position joint="lift" kp="1000"/></actuator>)")),
          {}, 1, with_simd());
      sim.reset();
      const auto height_after = [&](double grip, double lift, int steps) {
        sim.arrays.ctrl.data[0] = grip;
        sim.arrays.ctrl.data[1] = lift;
        sim.batch.step(sim.all, steps);
        return sim.arrays.qpos.data[2];
      };
      EXPECT_NEAR(height_after(10, 0, 250), 0.06, 2e-3);
      for (int step = 1; step <= 100; ++step) height_after(10, 0.003 * step, 5);
      EXPECT_NEAR(height_after(10, 0.3, 1000), 0.355, 0.005);
      EXPECT_NEAR(height_after(-1, 0.3, 500), 0.06, 2e-3);
    }
  }
}

// Each ball is dropped on its own block, so the hierarchy of boxes must find every one.
TEST(SimdShapes, TheBroadPhaseMissesNoneOfManyObstacles) {
  const TestFolder folder;
  constexpr int kCount = 200;
  sdk::Random random(6);
  std::string world = kPlane;
  std::vector<std::array<double, 3>> tops;
  for (int i = 0; i < kCount; ++i) {
    const int row = i / 15;
    const auto& [x, y, z] =
        tops.emplace_back(std::array{0.4 * (i % 15), 0.4 * row, random.uniform(0.2, 1)});
    world += fmt::format("<geom {} pos='{} {} {}' euler='0 0 {}'/>", i % 2 == 0 ? kBlock : kBrick,
                         x, y, z - 0.06, 7 * i);
  }
  const Simulation sim(
      folder.write("blocks.xml", with_assets(world + free_body("size='0.05'", ""))), {}, kCount,
      with_simd());
  for (int env = 0; env < kCount; ++env) {
    mju_copy3(row(sim.arrays.qpos, env), tops[env].data());
    row(sim.arrays.qpos, env)[2] += 0.06;
  }
  sim.reset();
  sim.batch.step(sim.all, 200);
  for (int env = 0; env < kCount; ++env)
    EXPECT_NEAR(row(sim.arrays.qpos, env)[2], tops[env][2] + 0.05, 1e-3);
}

}  // namespace
}  // namespace tandem
