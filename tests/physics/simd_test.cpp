// The simd plugin, through its ABI, against the mujoco plugin.
#include "physics/comparison.hpp"
#include "physics/random_model.hpp"

namespace tandem {
namespace {

// Uses every kind of output, applied wrenches and randomised parameters.
BatchLayout go2_layout() {
  const PlainMujoco names(GO2_MODEL);
  const int foot = mj_name2id(names.m, mjOBJ_GEOM, "FL");
  const int floor = mj_name2id(names.m, mjOBJ_GEOM, "floor");
  return {.servos = {{0, 30, 1}, {1, 20, 0.5}},
          .parameters = {{TANDEM_FIELD_MASS, 1, 0},
                         {TANDEM_FIELD_COM, 1, 0},
                         {TANDEM_FIELD_FRICTION, foot, 0},
                         {TANDEM_FIELD_FRICTION, foot, 2},
                         {TANDEM_FIELD_ARMATURE, 2, 0},
                         {TANDEM_FIELD_KP, 1, 0},
                         {TANDEM_FIELD_KD, 0, 0},
                         {TANDEM_FIELD_GRAVITY, 0, 2}},
          .pushed_bodies = {1, 4},
          .frames = {{TANDEM_OBJECT_GEOM, foot}, {TANDEM_OBJECT_SITE, 0}, {TANDEM_OBJECT_BODY, 3}},
          .contacts = {{foot, floor}, {floor, -1}}};
}

// The parameter is most_lanes, which selects the widest available kernel within it.
class SimdKernel : public ::testing::TestWithParam<int> {};
#ifdef __x86_64__
INSTANTIATE_TEST_SUITE_P(Lanes, SimdKernel, ::testing::Values(4, 8, 16));
#else
INSTANTIATE_TEST_SUITE_P(Lanes, SimdKernel, ::testing::Values(16));
#endif

TEST_P(SimdKernel, ARandomisedGo2StepsAsInMujoco) {
  Comparison comparison;
  comparison.add(GO2_MODEL, with_simd(GetParam()), go2_layout(), 25, 20);
  comparison.expect_close();
}

TEST_P(SimdKernel, RandomTreesStepAsInMujoco) {
  const TestFolder folder;
  Comparison comparison;
  for (int seed = 100; seed < 120; ++seed) {
    comparison.add(folder.write("tree.xml", RandomModel(seed).xml()), with_simd(GetParam()),
                   first_geoms(), 3, 10);
  }
  comparison.expect_close();
}

TEST_P(SimdKernel, RandomTreesWithEveryFeatureStepAsInMujoco) {
  const TestFolder folder;
  Comparison comparison;
  for (int seed = 200; seed < 240; ++seed) {
    comparison.add(folder.write("tree.xml", RandomModel(seed, true).xml()), with_simd(GetParam()),
                   first_geoms(), 3, 10);
  }
  // Where faces meet, the engines may choose other contact points.
  comparison.expect_close(0.1, 75);
  EXPECT_LT(percentile(comparison.qvel, 90), 2e-3);
}

std::string rough_ground(const std::string& geom) {
  sdk::Random random(2);
  std::string heights;
  for (int i = 0; i < 30 * 40; ++i) heights += std::to_string(random.uniform()) + " ";
  return "<mujoco><asset><hfield name='ground' nrow='30' ncol='40' size='3 2 0.04 0.5' "
         "elevation='" +
         heights +
         "'/></asset><worldbody><geom type='hfield' hfield='ground' pos='0.1 0 -0.1' "
         "euler='3 0 30'/><body pos='0 0 0.1'><freejoint/>" +
         geom + "</body></worldbody></mujoco>";
}

TEST_P(SimdKernel, SpheresAndCapsulesMeetAHeightFieldAsInMujoco) {
  const TestFolder folder;
  for (const char* geom : {"<geom size='0.06'/>", "<geom size='0.06' margin='0.004' gap='0.002'/>",
                           "<geom type='capsule' size='0.05 0.1'/>"}) {
    SCOPED_TRACE(geom);
    Comparison comparison;
    comparison.add(folder.write("rough.xml", rough_ground(geom)), with_simd(GetParam()),
                   {.contacts = {{1, 0}}}, 50, 10);
    // At an edge between triangles, the engines may share the same force among other contacts.
    comparison.expect_close(2e-2, 75);
  }
}

TEST(Simd, RareSettingsAndShapesStepAsInMujoco) {
  const TestFolder folder;
  const std::string bodies = R"(<worldbody><geom name="floor" type="plane" size="0 0 1"
    friction="0.4"/><body name="a" pos="0 0 0.1"><freejoint/><geom name="a" size="0.08" pos="0.02 0 0"/>
      <body pos="0.1 0 0"><joint name="j" range="-20 20" damping="0.1" stiffness="1"
        frictionloss="0.05"/><geom name="b" type="capsule" size="0.03 0.1"/></body></body>
    <body name="c" pos="0.02 0 0.3"><freejoint/><geom name="c" size="0.05"/></body>
    <geom type="box" size="0.1 0.2 0.05" pos="0.1 0 0" euler="0 20 10" contype="0" conaffinity="0"
      name="step"/></worldbody>
    <actuator><position joint="j" kp="2" kv="0.01" ctrlrange="-0.1 0.1" group="1"/></actuator>)";
  for (
      const char* extra : {
          "<contact><pair geom1='step' geom2='a'/><pair geom1='c' geom2='step'/></contact>",
          ("<contact><pair geom1='a' geom2='floor' friction='0.3 1 0.02 0.01 0.03' condim='6' "
           "solreffriction='0.1 1' margin='0.01'/></contact><option cone='elliptic'/>"),
          "<contact><exclude body1='c' body2='a'/></contact><option actuatorgroupdisable='1'/>",
          "<option><flag filterparent='disable' clampctrl='disable' eulerdamp='disable'/></option>",
          "<option><flag limit='disable' frictionloss='disable' spring='disable'/></option>",
          "<option integrator='implicitfast'><flag damper='disable' actuation='disable'/></option>",
          "<default><geom friction='0.05'/></default>",
          "<option fricmix='min'/>",
          "<option fricmix='geometric'/>",
          ("<option integrator='implicitfast'/><default><joint actuatorfrcrange='-0.05 0.05'/>"
           "</default>"),
      }) {
    SCOPED_TRACE(extra);
    Comparison comparison;
    comparison.add(folder.write("rare.xml", "<mujoco>" + (extra + bodies) + "</mujoco>"),
                   with_simd(), first_geoms(), 50, 10);
    comparison.expect_close();
  }
}

// MuJoCo's own pyramids are then rigid, and can throw a body at any speed.
TEST(Simd, ABoxWithNoFrictionSlidesOnUndisturbed) {
  const TestFolder folder;
  const Simulation sim(folder.write("ice.xml", R"(<mujoco><default><geom friction="0"/></default>
    <worldbody><geom type="plane" size="0 0 1"/>
    <body pos="0 0 0.2" euler="5 10 0"><freejoint/><geom type="box" size="0.3 0.2 0.1"/></body>
    </worldbody></mujoco>)"),
                       {}, 1, with_simd());
  sim.arrays.qvel.data[0] = 1;
  sim.reset();
  sim.batch.step(sim.all, 1000);
  EXPECT_NEAR(sim.arrays.qpos.data[2], 0.1, 1e-3);
  EXPECT_LT(relative_error(values(sim.arrays.qvel, 0), {1, 0, 0, 0, 0, sim.arrays.qvel.data[5]}),
            1e-3);
}

// On a level height field, internal edges must add no contacts and no lateral force.
TEST(Simd, ASphereTouchesALevelHeightFieldOnce) {
  const TestFolder folder;
  const Simulation sim(folder.write("level.xml", R"(<mujoco>
    <asset><hfield name="level" nrow="41" ncol="41" size="2 2 1 1"/></asset>
    <worldbody><geom type="hfield" hfield="level"/>
    <body pos="0 0 0.05"><freejoint/><geom size="0.06"/></body></worldbody></mujoco>)"),
                       {.contacts = {{1, 0}}}, 500, with_simd());
  sdk::Random random(1);
  for (int env = 0; env < 500; ++env) {
    for (int i = 0; i < 2; ++i) row(sim.arrays.qpos, env)[i] = random.uniform(-1.9, 1.9);
  }
  sim.reset();
  int single = 0;
  for (int env = 0; env < 500; ++env) {
    const double* contact = row(sim.arrays.contacts, env);
    EXPECT_LT(std::hypot(contact[1], contact[2]), 0.01 * contact[3]);
    single += contact[TANDEM_CONTACT_COUNT] == 1 ? 1 : 0;
  }
  EXPECT_GT(single, 490);
}

// The root's articulated inertia is below the float32 rounding error of the link's inertia.
TEST_P(SimdKernel, ALightRootOrAStiffContactLandsAsInMujoco) {
  const TestFolder folder;
  constexpr int kEnvs = 32;
  for (const auto& [option, root, geom] : std::vector<std::array<std::string, 3>>{
           {"", "mass='1e-3' diaginertia='1e-7 1e-7 1e-7'", ""},
           {"", "mass='1e-6' diaginertia='1e-12 1e-12 1e-12'", ""},
           {"cone='elliptic' impratio='100'", "mass='0.5' diaginertia='1e-3 1e-3 1e-3'",
            "priority='1' solimp='0.99 0.999 0.001'"},
           {"cone='elliptic' impratio='100'", "mass='1e-3' diaginertia='1e-7 1e-7 1e-7'",
            "priority='1' solimp='0.99 0.999 0.001'"}}) {
    SCOPED_TRACE(option + root);
    const std::string path = folder.write(
        "link.xml", "<mujoco><option integrator='implicitfast' timestep='0.004' " + option +
                        "/><worldbody><geom type='plane' size='0 0 1'/><body pos='0 0 0.5'>"
                        "<freejoint/><inertial pos='0 0 0' " +
                        root +
                        "/><body><joint axis='0 1 0' damping='0.2'/><geom type='capsule' "
                        "fromto='0 0 0 0.4 0 0' size='0.04' mass='12' " +
                        geom + "/></body></body></worldbody></mujoco>");
    const Simulation sim(path, {}, kEnvs, with_simd(GetParam()));
    const Simulation reference(path, {}, kEnvs);
    for (const Simulation* one : {&sim, &reference}) {
      sdk::Random random(1);
      for (int env = 0; env < kEnvs; ++env) {
        double* quaternion = row(one->arrays.qpos, env) + 3;
        for (int i = 1; i < 4; ++i) quaternion[i] = 0.2 * random.normal();
        mju_normalize4(quaternion);
      }
      one->reset();
      one->batch.step(one->all, 200);
    }
    sdk::Numbers errors;
    for (int env = 0; env < kEnvs; ++env) {
      ASSERT_EQ(sim.arrays.diverged[env], 0);
      errors.push_back(mju_dist3(row(sim.arrays.qpos, env), row(reference.arrays.qpos, env)));
    }
    EXPECT_LT(percentile(errors, 50), 0.01);
  }
}

TEST(Simd, CapsulesSideBySideTouchAtTwoPoints) {
  const TestFolder folder;
  const Simulation sim(folder.write("logs.xml", R"(<mujoco><worldbody>
    <geom type="capsule" size="0.05" fromto="-1 0 0 1 0 0"/>
    <body pos="0.1 0 0.099"><freejoint/><geom type="capsule" size="0.05" fromto="-0.2 0 0 0.2 0 0"/>
    </body></worldbody></mujoco>)"),
                       {.contacts = {{1, 0}}}, 1, with_simd());
  sim.reset();
  EXPECT_EQ(sim.arrays.contacts.data[TANDEM_CONTACT_COUNT], 2);
}

TEST_P(SimdKernel, AnEnvironmentIsTheSameBitForBitWhateverItsNeighboursDo) {
  const TestFolder folder;
  std::vector<std::pair<std::string, BatchLayout>> cases{
      {GO2_MODEL, go2_layout()},
      {folder.write("rough.xml", rough_ground("<geom type='capsule' size='0.05 0.1'/>")),
       first_geoms()},
      {folder.write("box.xml", rough_ground("<geom type='box' size='0.2 0.1 0.05'/>")),
       first_geoms()}};
  for (int seed = 0; seed < 8; ++seed) {
    cases.emplace_back(folder.write(std::to_string(seed) + ".xml", RandomModel(seed).xml()),
                       first_geoms());
    cases.emplace_back(
        folder.write(std::to_string(seed) + "_full.xml", RandomModel(seed, true).xml()),
        first_geoms());
  }
  for (const auto& [path, layout] : cases) {
    EXPECT_EQ(run_with_neighbours(path, layout, with_simd(GetParam()), 3, 16),
              run_with_neighbours(path, layout, with_simd(GetParam()), 0, 1))
        << path;
  }
}

TEST(Simd, ASavedBatchOpensWithAnotherNumberOfLanes) {
  const Simulation wide(GO2_MODEL, go2_layout(), 19, with_simd());
  Simulation narrow(GO2_MODEL, go2_layout(), 19, with_simd(4));
  sdk::Random random(1);
  for (int env = 0; env < 19; ++env) randomise_state(wide, env, random);
  wide.reset();
  wide.batch.step(wide.all, 30);
  Archive archive;
  wide.batch.save(archive);
  narrow.batch.restore(archive);
  wide.batch.step(wide.all, 1);
  narrow.batch.step(wide.all, 1);
  for (int env = 0; env < 19; ++env) {
    EXPECT_LT(relative_error(values(narrow.arrays.qvel, env), values(wide.arrays.qvel, env)), 1e-3);
  }
}

TEST(Simd, WhatItLacksIsRefusedByNameAndAutoTakesMujoco) {
  const TestFolder folder;
  const auto body = [](const std::string& inside, const std::string& attributes = "") {
    return "<worldbody><body name='b' " + attributes + ">" + inside + "</body></worldbody>";
  };
  const std::string arm = "<joint name='j'/><geom name='g' size='1'/>";
  const std::string sites = "<site name='s' pos='2 0 0'/><site name='z' pos='-2 0.1 0'/>";
  const auto tendon = [](const std::string& attributes) {
    return "<tendon><fixed name='t' " + attributes +
           "><joint joint='j' coef='1'/></fixed></tendon>";
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"<option integrator='implicit'/>", "implicit"},
      {"<option integrator='discrete'/>", "<option integrator>"},
      {"<option solmix='series'/>", "solmix"},
      {"<option><flag speculative='enable'/></option>", "speculative"},
      {body("<joint stiffness='1' springyield='1'/><geom size='1'/>"), "springyield"},
      {"<option viscosity='0.1'/>" + body("<geom name='fin' size='1' fluidshape='ellipsoid'/>"),
       "fluidshape=\"ellipsoid\" on geom \"fin\""},
      {"<option><flag override='enable'/></option>", "override"},
      {body("<joint range='0 1' margin='1'/><geom size='1'/>"), "half the range on joint 0"},
      {body("<joint damping='1 2'/><geom size='1'/>"), "polynomial"},
      {body(arm) + tendon("armature='1'"), "armature on tendon \"t\""},
      {body(arm) + tendon("actuatorfrcrange='-1 1'"), "actuatorfrcrange on tendon"},
      {body(arm) + tendon("stiffness='1 2'"), "polynomial stiffness or damping on tendon"},
      {body(arm + sites) + "<tendon><spatial name='t'><site site='s'/><geom geom='g'/>"
                           "<site site='z'/></spatial></tendon>",
       "tendon \"t\", which wraps"},
      {body(arm + sites) + "<actuator><motor name='a' site='s' refsite='z'/></actuator>",
       "refsite on actuator \"a\""},
      {body(arm) + "<actuator><adhesion name='a' body='b' ctrlrange='0 1'/></actuator>",
       "actuator \"a\", which drives no joint"},
      {body(arm) + "<actuator><muscle name='a' joint='j' lengthrange='0 1'/></actuator>",
       "actuator \"a\", which is a muscle"},
      {body(arm) + "<actuator><motor joint='j' armature='1'/></actuator>", "armature set on"},
  };
  for (const auto& [elements, named] : cases) {
    const std::string path = folder.write("model.xml", "<mujoco>" + elements + "</mujoco>");
    try {
      const Simulation refused(path, {}, 1, with_simd());
      ADD_FAILURE() << "accepted " << elements;
    } catch (const sdk::Error& error) {
      EXPECT_EQ(error.status(), TANDEM_UNSUPPORTED) << error.what();
      EXPECT_THAT(error.what(),
                  AllOf(HasSubstr(path), HasSubstr(named), HasSubstr("--sim mujoco")));
    }
    const Simulation chosen(path, {}, 1, Json::object());
    EXPECT_EQ(chosen.model.provider().offer->name, "mujoco");
    EXPECT_THAT(chosen.model.skip_reasons(), ::testing::ElementsAre(HasSubstr(named)));
  }
  EXPECT_EQ(Simulation(GO2_MODEL, {}, 1, Json::object()).model.provider().offer->name, "simd");
}

}  // namespace
}  // namespace tandem
