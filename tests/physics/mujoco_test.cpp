// The MuJoCo plugin, through its ABI, against plain MuJoCo and against mechanics.
#include <cmath>

#include "physics/simulation.hpp"
#include "tandem/sdk/random.hpp"

namespace tandem {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;

constexpr const char* kArm = TEST_DATA "/arm.xml";
constexpr int kBox = 3;
constexpr int kBoxGeom = 3;

TEST(Mujoco, RandomisedEnvironmentsEqualModelsOfTheirOwnBitForBit) {
  constexpr int kEnvs = 4;
  const PlainMujoco names(GO2_MODEL);
  const int foot = mj_name2id(names.m, mjOBJ_GEOM, "FL");
  const Simulation sim(GO2_MODEL,
                       {.parameters = {{TANDEM_FIELD_MASS, 1, 0},
                                       {TANDEM_FIELD_COM, 1, 2},
                                       {TANDEM_FIELD_FRICTION, foot, 0},
                                       {TANDEM_FIELD_ARMATURE, 2, 0},
                                       {TANDEM_FIELD_KP, 1, 0},
                                       {TANDEM_FIELD_KD, 2, 0},
                                       {TANDEM_FIELD_GRAVITY, 0, 2}},
                        .pushed_bodies = {1},
                        .frames = {{TANDEM_OBJECT_GEOM, foot}}},
                       kEnvs);
  sdk::Random random(1);
  std::vector<std::unique_ptr<PlainMujoco>> plain;
  for (int env = 0; env < kEnvs; ++env) {
    double* p = row(sim.arrays.parameters, env);
    for (int i = 0; i < 7; ++i) p[i] *= random.uniform(0.5, 1.5);
    mjModel* m = plain.emplace_back(std::make_unique<PlainMujoco>(GO2_MODEL))->m;
    m->body_mass[1] = p[0];
    m->body_ipos[3 + 2] = p[1];
    m->geom_friction[ptrdiff_t{3} * foot] = p[2];
    m->dof_armature[7] = p[3];
    m->actuator_gainprm[mjNGAIN] = p[4];
    m->actuator_biasprm[mjNBIAS + 1] = -p[4];
    m->actuator_biasprm[2 * mjNBIAS + 2] = -p[5];
    m->opt.gravity[2] = p[6];
    mj_setConst(m, plain[env]->d);
    mj_resetDataKeyframe(m, plain[env]->d, 0);
  }
  sim.reset();

  for (int step = 0; step < 60; ++step) {
    for (int env = 0; env < kEnvs; ++env) {
      const mjModel* m = plain[env]->m;
      mjData* d = plain[env]->d;
      for (int i = 0; i < m->nu; ++i) {
        d->ctrl[i] = row(sim.arrays.ctrl, env)[i] = m->key_ctrl[i] + 0.5 * random.normal();
      }
      d->xfrc_applied[6 + 1] = row(sim.arrays.wrenches, env)[1] = 30 * random.normal();
      sim.batch.step({env, 1, static_cast<int>(random.below(2))}, 2);
      mj_step(m, d);
      mj_step(m, d);
      ASSERT_EQ(values(sim.arrays.qpos, env), std::vector(d->qpos, d->qpos + m->nq)) << step;
      ASSERT_EQ(values(sim.arrays.qvel, env), std::vector(d->qvel, d->qvel + m->nv)) << step;
      // The pose is that of the same instant as qpos.
      mj_kinematics(m, d);
      ASSERT_EQ(row(sim.arrays.frames, env)[2], d->geom_xpos[3 * foot + 2]);
    }
  }
}

TEST(Mujoco, ARestingBoxCarriesItsRandomisedWeight) {
  const Simulation sim(kArm,
                       {.parameters = {{TANDEM_FIELD_MASS, kBox, 0}, {TANDEM_FIELD_COM, kBox, 0}},
                        .contacts = {{kBoxGeom, 0}, {0, -1}, {kBoxGeom, 1}}},
                       2);
  row(sim.arrays.parameters, 1)[0] = 5;
  row(sim.arrays.parameters, 1)[1] = 0.05;  // MuJoCo compiles a lone box as "simple"
  sim.reset();
  sim.batch.step(sim.all, 400);
  for (const auto& [env, weight] : {std::pair{0, 2 * 9.81}, {1, 5 * 9.81}}) {
    const std::vector<double> expected{4, 0, 0, weight, 4, 0, 0, -weight, 0, 0, 0, 0};
    EXPECT_THAT(values(sim.arrays.contacts, env), Pointwise(DoubleNear(1e-3), expected));
  }
}

TEST(Mujoco, FramesAreInWorldAxes) {
  const Simulation sim(kArm, {.frames = {{TANDEM_OBJECT_BODY, kBox}, {TANDEM_OBJECT_SITE, 0}}}, 1);
  const double half = std::sqrt(0.5);
  // The box is rolled a quarter turn and spins about its own z; the arm swings about y.
  std::copy_n(std::vector<double>{1, 0, 5, half, half, 0, 0}.data(), 7, sim.arrays.qpos.data + 2);
  std::copy_n(std::vector<double>{2, 0, 1, 2, 3, 0, 0, 7}.data(), 8, sim.arrays.qvel.data);
  sim.reset();
  const std::vector<double> expected{1, 0, 5,   half, half, 0, 0,    1,    2, 3, 0, -7, 0,
                                     0, 0, 0.6, half, 0,    0, half, -0.8, 0, 0, 0, 2,  0};
  EXPECT_THAT(values(sim.arrays.frames, 0), Pointwise(DoubleNear(1e-12), expected));
}

TEST(Mujoco, GearedMotorsBecomeServosThatKeepTheirTorqueLimits) {
  const Simulation sim(kArm, {.servos = {{0, 10, 1}, {1, 10, 1}}}, 3);
  for (const auto& [env, target] : {std::pair{0, 0.1}, {1, 9.0}, {2, -9.0}}) {
    std::fill_n(row(sim.arrays.ctrl, env), 2, target);
  }
  row(sim.arrays.qvel, 0)[0] = 0.25;
  sim.reset();
  EXPECT_THAT(values(sim.arrays.forces, 0), ElementsAre(1, 0.75));
  EXPECT_THAT(values(sim.arrays.forces, 1), ElementsAre(2, 3));
  EXPECT_THAT(values(sim.arrays.forces, 2), ElementsAre(-2, -6));
}

TEST(Mujoco, AResetOrADivergenceLeavesTheOthersUntouched) {
  const Simulation sim(GO2_MODEL, {}, 3);
  const Simulation undisturbed(GO2_MODEL, {}, 1);
  for (const Simulation* both : {&sim, &undisturbed}) {
    both->reset();
    both->batch.step(both->all, 20);
  }
  const std::vector<double> after_twenty = values(sim.arrays.qpos, 0);
  sim.batch.write_home_state(0);
  sim.batch.reset(sim.all, std::vector<uint8_t>{1, 0, 0}.data());
  row(sim.arrays.ctrl, 1)[0] = NAN;
  sim.batch.step(sim.all, 20);
  undisturbed.batch.step(undisturbed.all, 20);
  EXPECT_THAT(std::vector(sim.arrays.diverged, sim.arrays.diverged + 3), ElementsAre(0, 1, 0));
  EXPECT_EQ(values(sim.arrays.qpos, 0), after_twenty);
  EXPECT_EQ(values(sim.arrays.qpos, 2), values(undisturbed.arrays.qpos, 0));
}

TEST(Mujoco, ErrorsNeitherExitNorLeaveALog) {
  const TestFolder folder;
  const auto before = std::filesystem::current_path();
  std::filesystem::create_directory(folder.path() / "work");
  std::filesystem::current_path(folder.path() / "work");

  const auto broken = folder.write("broken.xml", "<mujoco><worldbody><gom/></worldbody></mujoco>");
  EXPECT_THAT(refusal([&] { Simulation(broken, {}, 1); }),
              AllOf(HasSubstr("broken.xml"), HasSubstr("gom")));

  // Falling onto each other, the boxes need more memory than the model has.
  const Simulation cramped(folder.write("cramped.xml", R"(<mujoco><size memory="24K"/><worldbody>
      <geom type="plane" size="0 0 1"/><replicate count="8" offset="0 0 0.3">
      <body pos="0 0 0.3"><freejoint/><geom type="box" size="0.1 0.1 0.1" condim="6"/></body>
      </replicate></worldbody></mujoco>)"),
                           {}, 2);
  cramped.reset();
  cramped.batch.step({0, 1, 0}, 600);
  cramped.batch.step({1, 1, 0}, 1);
  EXPECT_THAT(std::vector(cramped.arrays.diverged, cramped.arrays.diverged + 2), ElementsAre(1, 0));

  EXPECT_TRUE(std::filesystem::is_empty("."));
  std::filesystem::current_path(before);
}

}  // namespace
}  // namespace tandem
