// Each stage of the simd engine against MuJoCo's own intermediate arrays.
#include <set>
#include <span>

#include "collision-inl.hpp"
#include "constants.hpp"
#include "forces-inl.hpp"
#include "integrator-inl.hpp"
#include "kinematics-inl.hpp"
#include "physics/plain.hpp"
#include "physics/random_model.hpp"
#include "solver-inl.hpp"
#include "support/helpers.hpp"

namespace tandem::simd::HWY_NAMESPACE {
namespace {

using Values = std::vector<double>;

double lane0(Real value) { return unpack(value)[0]; }
Values lane0(const Vec3& value) { return {lane0(value.x), lane0(value.y), lane0(value.z)}; }

// The state of an mjData in every lane, with all stages before the solver done.
struct Stages {
  Stages(const mjModel& m, const mjData& d)
      : mechanism(m, {}), storage(size_t{kLanes} * mechanism.layout.size), s(mechanism) {
    for (int lane = 0; lane < kLanes; ++lane)
      write_constants(m, mechanism, {&storage[lane], kLanes});
    s.data = storage.data();
    s.live = from_bits((1U << kLanes) - 1);
    for (int i = 0; i < m.nq; ++i) s.qpos[i] = static_cast<float>(d.qpos[i]);
    for (int i = 0; i < m.nv; ++i) s.dofs[i].velocity = static_cast<float>(d.qvel[i]);
    for (int i = 0; i < m.nu; ++i) s.ctrl[i] = static_cast<float>(d.ctrl[i]);
    place_fixed_frames(s);
    forward_kinematics(s);
    compute_node_forces(s);
    compute_joint_forces(s);
    CollisionDetector(s).detect(s, true);
    make_joint_constraints(s);
  }

  Values of_dofs(Real DofState::*field) const {
    Values result;
    for (const DofState& dof : s.dofs) result.push_back(lane0(dof.*field));
    return result;
  }

  Mechanism mechanism;
  std::vector<float> storage;
  State s;
};

// Calls `check(m, d, stages)` at states along MuJoCo's trajectory, after mj_forward.
template <class Check>
void along_trajectory(const std::string& xml, Check check) {
  const TestFolder folder;
  const PlainMujoco plain(folder.write("model.xml", xml));
  sdk::Random random(1);
  for (int i = 0; i < plain.m->nv; ++i) plain.d->qvel[i] = random.normal();
  for (int sample = 0; sample < 12 && !::testing::Test::HasFailure(); ++sample) {
    for (int i = 0; i < plain.m->nu; ++i) plain.d->ctrl[i] = random.normal();
    for (int step = 0; step < 25; ++step) mj_step(plain.m, plain.d);
    mj_forward(plain.m, plain.d);
    Stages stages(*plain.m, *plain.d);
    check(*plain.m, *plain.d, stages);
  }
}

template <class Check>
void along_random_trajectories(Check check) {
  for (int seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    along_trajectory(RandomModel(seed).xml(), check);
  }
}

TEST(SimdStages, ForwardKinematicsMatchesMujoco) {
  along_random_trajectories([](const mjModel& m, const mjData& d, const Stages& stages) {
    for (ptrdiff_t joint = 0; joint < m.njnt; ++joint) {
      const NodeState& node = stages.s.nodes[joint + 1];
      const ptrdiff_t body = m.jnt_bodyid[joint];
      if (joint + 1 < m.body_jntadr[body] + m.body_jntnum[body]) continue;
      if (m.jnt_type[joint] != mjJNT_FREE) {
        EXPECT_LT(
            relative_error(lane0(stages.s.dofs[m.jnt_dofadr[joint]].axis), d.xaxis + 3 * joint),
            1e-5);
      }
      const Vec3 offset =
          node.rotation * broadcast(to_floats<3>(stages.mechanism.bodies[body].position.data()));
      EXPECT_LT(relative_error(lane0(node.origin + offset), d.xpos + 3 * body), 1e-5);
      EXPECT_LT(relative_error(lane0(node.orientation.v), d.xquat + 4 * body + 1), 1e-5);
      std::array<mjtNum, 6> velocity{};
      mj_objectVelocity(&m, &d, mjOBJ_XBODY, static_cast<int>(body), velocity.data(), 0);
      EXPECT_LT(relative_error(lane0(node.velocity.angular), velocity.data()), 1e-5);
      EXPECT_LT(relative_error(lane0(motion_at_point(offset, node.velocity).linear), &velocity[3]),
                1e-5);
    }
  });
}

TEST(SimdStages, ForcesAndAbaGiveTheSmoothAcceleration) {
  along_random_trajectories([](const mjModel& m, const mjData& d, Stages& stages) {
    State& s = stages.s;
    Values forces;
    for (const Real force : s.actuator_forces) forces.push_back(lane0(force));
    EXPECT_LT(relative_error(forces, d.actuator_force), 1e-5);
    Values on_joints(m.nv);
    mju_add(on_joints.data(), d.qfrc_actuator, d.qfrc_passive, static_cast<int>(m.nv));
    EXPECT_LT(relative_error(stages.of_dofs(&DofState::residual_force), on_joints.data()), 1e-5);

    aba_backward(
        s,
        [&](int i, ArticulatedBody& subtree) {
          subtree.wrench = subtree.wrench + s.nodes[i].residual_force;
        },
        [](const DofState& dof) {
          return JointTerm{dof.armature, dof.residual_force};
        });
    aba_forward(s);
    EXPECT_LT(relative_error(stages.of_dofs(&DofState::step), d.qacc_smooth), 1e-3);
  });
}

// The slot that matches MuJoCo's contact, or null.
const Contact* find_slot(const Stages& stages, const mjContact& expected, double tolerance) {
  const State& s = stages.s;
  for (const Contact& contact : std::span(s.contacts.data(), s.contact_count)) {
    const Pair& pair = stages.mechanism.pairs[static_cast<int>(lane0(contact.pair))];
    const auto geoms = std::minmax(stages.mechanism.shapes[pair.first].geom,
                                   stages.mechanism.shapes[pair.second].geom);
    if (geoms == std::minmax(expected.geom[0], expected.geom[1]) &&
        relative_error(lane0(s.nodes[contact.node].origin + contact.point), expected.pos) <
            tolerance) {
      return &contact;
    }
  }
  return nullptr;
}

TEST(SimdStages, ContactsMatchMujocoInWeightAndReferenceAcceleration) {
  std::set<std::pair<int, int>> kinds;
  along_random_trajectories([&](const mjModel& m, const mjData& d, const Stages& stages) {
    int count = 0;
    for (const mjContact& expected : std::span(d.contact, d.ncon)) {
      const int row = expected.efc_address;
      if (row < 0) continue;
      ++count;
      kinds.emplace(m.geom_type[expected.geom[0]], m.geom_type[expected.geom[1]]);
      const Contact* contact = find_slot(stages, expected, 1e-4);
      ASSERT_NE(contact, nullptr);
      EXPECT_EQ(contact->condim, expected.dim);
      const double scale = lane0(norm(contact->jacobian[0]));
      EXPECT_NEAR(std::abs(mju_dot3(lane0(contact->jacobian[0]).data(), expected.frame)), scale,
                  1e-4);
      EXPECT_NEAR(lane0(contact->weight) * scale * scale / d.efc_D[row], 1, 0.01);
      const bool has_edges = d.efc_type[row] == mjCNSTR_CONTACT_PYRAMIDAL;
      const double reference = (d.efc_aref[row] + d.efc_aref[row + (has_edges ? 1 : 0)]) / 2;
      EXPECT_LT(relative_error({-lane0(contact->residual[0]) / scale}, &reference), 0.01);
    }
    EXPECT_EQ(stages.s.contact_count, count);
  });
  // The plane with four shapes, and spheres and capsules with each other.
  EXPECT_EQ(kinds.size(), 7);
}

TEST(SimdStages, JointConstraintsMatchMujoco) {
  int limits = 0;
  along_random_trajectories([&](const mjModel& m, const mjData& d, const Stages& stages) {
    ASSERT_EQ(stages.s.joint_constraint_count, d.nf + d.nl);
    limits += d.nl;
    for (const ScalarConstraint& constraint :
         std::span(stages.s.joint_constraints.data(), stages.s.joint_constraint_count)) {
      const bool is_limit = !constraint.is_friction;
      const int* begin = d.efc_id + (is_limit ? d.nf : 0);
      const int* end = d.efc_id + d.nf + (is_limit ? d.nl : 0);
      const int* found =
          std::find(begin, end, is_limit ? m.dof_jntid[constraint.index] : constraint.index);
      ASSERT_NE(found, end);
      const double sign = lane0(constraint.max_force) == 0 ? -1 : 1;
      EXPECT_NEAR(lane0(constraint.weight) / d.efc_D[found - d.efc_id], 1, 0.01);
      EXPECT_LT(relative_error({sign * lane0(constraint.aref)}, d.efc_aref + (found - d.efc_id)),
                0.01);
    }
  });
  EXPECT_GT(limits, 100);
}

TEST(SimdStages, TheSolverFindsMujocosAccelerationFromAColdStart) {
  int coupled = 0;
  along_random_trajectories([&](const mjModel& /*m*/, const mjData& d, Stages& stages) {
    Solver().solve(stages.s, nullptr);
    coupled += stages.s.contact_count - stages.s.world_contact_count;
    EXPECT_LT(relative_error(stages.of_dofs(&DofState::acceleration), d.qacc), 0.02);
  });
  EXPECT_GT(coupled, 30);
}

TEST(SimdStages, TheSolverFindsItInJointSpaceToo) {
  along_random_trajectories([&](const mjModel& /*m*/, const mjData& d, Stages& stages) {
    JointSpaceSystem system(stages.mechanism);
    Solver().solve(stages.s, &system);
    EXPECT_LT(relative_error(stages.of_dofs(&DofState::acceleration), d.qacc), 0.02);
  });
}

TEST(SimdStages, TheIntegratorMatchesMujoco) {
  along_random_trajectories([](const mjModel& m, mjData& d, Stages& stages) {
    for (int i = 0; i < m.nv; ++i) stages.s.dofs[i].acceleration = static_cast<float>(d.qacc[i]);
    integrate(stages.s, nullptr);
    mj_step(&m, &d);
    Values qpos;
    for (const Real position : stages.s.qpos) qpos.push_back(lane0(position));
    EXPECT_LT(relative_error(stages.of_dofs(&DofState::velocity), d.qvel), 1e-3);
    EXPECT_LT(relative_error(qpos, d.qpos), 5e-5);
  });
}

}  // namespace
}  // namespace tandem::simd::HWY_NAMESPACE
