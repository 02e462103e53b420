// Finding each joint's image in the x-z plane of the base, in the standing pose.
#include <algorithm>

#include "draft.hpp"

namespace tandem::drafting {
namespace {

// In the frame of the base.
struct JointFrame {
  std::array<double, 3> anchor;
  std::array<double, 3> axis;
};

JointFrame frame_of(const Draft& draft, ptrdiff_t joint) {
  const mjData& d = *draft.data;
  const ptrdiff_t base = draft.base;
  JointFrame frame{};
  std::array<double, 3> offset{};
  mju_sub3(offset.data(), d.xanchor + 3 * joint, d.xpos + 3 * base);
  mju_mulMatTVec3(frame.anchor.data(), d.xmat + 9 * base, offset.data());
  mju_mulMatTVec3(frame.axis.data(), d.xmat + 9 * base, d.xaxis + 3 * joint);
  return frame;
}

// 1 or -1 if `other` is the image of `joint`, moving in the same or the opposite sense; else 0.
int mirror_sign(const Draft& draft, int joint, int other, double tolerance) {
  const mjModel& m = *draft.model;
  JointFrame image = frame_of(draft, joint);
  image.anchor[1] *= -1;
  image.axis[1] *= -1;
  const JointFrame found = frame_of(draft, other);
  // A reflection reverses the sense of a rotation.
  const double cosine =
      (m.jnt_type[joint] == mjJNT_HINGE ? -1 : 1) * mju_dot3(image.axis.data(), found.axis.data());
  const int sign = cosine > 0 ? 1 : -1;
  const auto mass = [&](int index) { return m.body_subtreemass[m.jnt_bodyid[index]]; };
  const auto depth = [&](int index) {
    const std::vector<int> chain = joint_chain(m, m.jnt_bodyid[index]);
    return std::find(chain.begin(), chain.end(), index) - chain.begin();
  };
  const bool is_image = depth(joint) == depth(other) && m.jnt_type[joint] == m.jnt_type[other] &&
                        std::abs(cosine) > 0.995 &&
                        mju_dist3(image.anchor.data(), found.anchor.data()) < 0.01 * draft.height &&
                        std::abs(mass(joint) - mass(other)) <=
                            0.05 * mass(joint) + 1e-3 * m.body_subtreemass[draft.base] &&
                        std::abs(draft.position(joint) - sign * draft.position(other)) <= tolerance;
  return is_image ? sign : 0;
}

}  // namespace

void find_mirror(Draft& draft, bool evens_pose) {
  const double tolerance = evens_pose ? 0.03 : 0;
  std::vector<std::pair<int, double>> evened;
  mj_kinematics(draft.model.get(), draft.data.get());
  Mirror mirror;
  for (const int joint : draft.joints) {
    const auto is_image = [&](int other) {
      return mirror_sign(draft, joint, other, tolerance) != 0;
    };
    const std::string name = draft.name(mjOBJ_JOINT, joint);
    if (std::ranges::count_if(draft.joints, is_image) != 1) {
      draft.notes.push_back("Mirror: none, since " + name +
                            " has no single image of the same place, load and angle. Training"
                            " takes longer without robot.mirror.");
      return;
    }
    const int other = *std::ranges::find_if(draft.joints, is_image);
    const bool is_left = frame_of(draft, joint).anchor[1] > frame_of(draft, other).anchor[1];
    if (is_left) {
      mirror.left.push_back(name);
      mirror.right.push_back(draft.name(mjOBJ_JOINT, other));
    }
    const int sign = mirror_sign(draft, joint, other, tolerance);
    if ((is_left || other == joint) && sign < 0) mirror.negate.push_back(name);
    evened.emplace_back(
        joint,
        std::round(500 * (draft.position(joint) + sign * draft.position(other))) / 1000 + 0.0);
  }
  for (const auto& [joint, position] : evened) draft.position(joint) = position;
  draft.notes.push_back("Mirror: " + std::to_string(mirror.left.size()) +
                        " pairs of joints, so both sides learn together. If they must act"
                        " differently, turn off symmetry in the presets.");
  draft.mirror = mirror;
}

}  // namespace tandem::drafting
