#include "motion_checks.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <sstream>

#include "rotation.hpp"
#include "warning.hpp"

namespace tandem::tasks {
namespace {

// For each of the task's joints, its place among the recording's.
using JointOrder = std::vector<size_t>;

std::string decimal(double value) {
  std::ostringstream text;
  text.precision(2);
  text << std::fixed << value;
  return text.str();
}

// At most `most` frames, evenly spread.
std::vector<size_t> sample_frames(const Recording& recording, size_t most) {
  const size_t stride = (recording.poses.size() + most - 1) / most;
  std::vector<size_t> frames;
  for (size_t i = 0; i < recording.poses.size(); i += stride) frames.push_back(i);
  return frames;
}

Numbers reordered(const Numbers& pose, const JointOrder& order) {
  Numbers result = pose;
  for (size_t i = 0; i < order.size(); ++i)
    result[kBaseColumns + i] = pose[kBaseColumns + order[i]];
  return result;
}

struct Excess {
  double amount = 0;
  size_t frame = 0, joint = 0;
};

// The furthest that a joint goes beyond its limits, with hinges multiplied by `factor`.
Excess limit_excess(const PosedRobot& robot, const Recording& recording, double factor = 1) {
  const mjModel& m = robot.model();
  Excess worst;
  for (size_t frame = 0; frame < recording.poses.size(); ++frame) {
    for (size_t i = 0; i < robot.joints().size(); ++i) {
      const ptrdiff_t joint = robot.joints()[i];
      if (!m.jnt_limited[joint]) continue;
      const double value = recording.poses[frame][kBaseColumns + i] *
                           (m.jnt_type[joint] == mjJNT_HINGE ? factor : 1);
      const double excess =
          std::max(m.jnt_range[2 * joint] - value, value - m.jnt_range[2 * joint + 1]);
      if (excess > worst.amount) worst = {excess, frame, i};
    }
  }
  return worst;
}

void convert_degrees(const std::string& path, const PosedRobot& robot, Recording& recording) {
  constexpr double kRadiansPerDegree = std::numbers::pi / 180;
  if (recording.names_joint_units || limit_excess(robot, recording).amount < 2 * std::numbers::pi)
    return;
  if (limit_excess(robot, recording, kRadiansPerDegree).amount > 0.5) return;
  warn(path +
       ": the joints are read as degrees, since as radians they are far outside their limits");
  for (Numbers& pose : recording.poses) {
    for (size_t i = 0; i < robot.joints().size(); ++i) {
      if (robot.model().jnt_type[robot.joints()[i]] == mjJNT_HINGE)
        pose[kBaseColumns + i] *= kRadiansPerDegree;
    }
  }
}

// The task's, the model's, and breadth first as Isaac lists them, with ties in either of two ways.
std::vector<JointOrder> likely_orders(const PosedRobot& robot) {
  const mjModel& m = robot.model();
  const std::vector<ptrdiff_t>& joints = robot.joints();
  const auto ancestors = [&](size_t i) {
    sdk::Texts names;
    for (int body = m.jnt_bodyid[joints[i]]; body != 0; body = m.body_parentid[body]) {
      if (m.body_jntnum[body] > 0)
        names.insert(names.begin(), object_name(m, mjOBJ_JOINT, m.body_jntadr[body]));
    }
    return names;
  };
  const auto sorted_by = [&](auto key) {
    JointOrder listed(joints.size());
    std::iota(listed.begin(), listed.end(), 0);
    std::stable_sort(listed.begin(), listed.end(),
                     [&](size_t a, size_t b) { return key(a) < key(b); });
    JointOrder order(joints.size());
    for (size_t place = 0; place < listed.size(); ++place) order[listed[place]] = place;
    return order;
  };
  return {sorted_by([](size_t i) { return i; }), sorted_by([&](size_t i) { return joints[i]; }),
          sorted_by([&](size_t i) {
            return std::pair{ancestors(i).size(), joints[i]};
          }),
          sorted_by([&](size_t i) {
            return std::pair{ancestors(i).size(), ancestors(i)};
          })};
}

// How far the model's moving bodies are from the file's, which may be in any order, and more or
// fewer. A turn of one radian counts as 0.1 m.
double body_error(const PosedRobot& robot, const Recording& recording, const JointOrder& order) {
  const mjModel& m = robot.model();
  const size_t listed = recording.body_positions.shape[1];
  std::vector<Numbers> errors(listed, Numbers(m.nbody));
  for (const size_t frame : sample_frames(recording, 20)) {
    robot.set_pose(reordered(recording.poses[frame], order));
    for (size_t i = 0; i < listed; ++i) {
      const double* position = &recording.body_positions.numbers[3 * (frame * listed + i)];
      const double* quaternion = &recording.body_quaternions.numbers[4 * (frame * listed + i)];
      for (ptrdiff_t body = 0; body < m.nbody; ++body) {
        const Vector turn = turn_between(quaternion, robot.data().xquat + 4 * body);
        const double error = mju_dist3(position, robot.data().xpos + 3 * body) +
                             (body > 0 ? 0.1 * mju_norm3(turn.data()) : 0);
        errors[i][body] = std::max(errors[i][body], error);
      }
    }
  }
  double of_file = 0;
  for (const Numbers& row : errors)
    of_file = std::max(of_file, *std::min_element(row.begin(), row.end()));
  double of_model = 0;
  for (const ptrdiff_t joint : robot.joints()) {
    double nearest = mjMAXVAL;
    for (const Numbers& row : errors) nearest = std::min(nearest, row[m.jnt_bodyid[joint]]);
    of_model = std::max(of_model, nearest);
  }
  return std::min(of_file, of_model);
}

void check_bodies(const std::string& path, const PosedRobot& robot, Recording& recording) {
  constexpr double kMostError = 0.02;
  const std::vector<size_t>& shape = recording.body_positions.shape;
  if (shape.empty() || shape[1] != recording.body_quaternions.shape[1]) return;
  const std::vector<JointOrder> orders = likely_orders(robot);
  const double as_read = body_error(robot, recording, orders[0]);
  double least = as_read;
  const JointOrder* best = nullptr;
  for (size_t i = 1; !recording.names_joints && i < orders.size(); ++i) {
    const double error = body_error(robot, recording, orders[i]);
    if (error >= std::min(least, as_read / 2 - 1e-4)) continue;
    least = error;
    best = &orders[i];
  }
  if (least <= kMostError) {
    for (Numbers& pose : recording.poses) pose = best != nullptr ? reordered(pose, *best) : pose;
    return;
  }
  const std::string problem = "body_pos_w and body_quat_w are up to " + decimal(as_read) +
                              " m from where joint_pos puts the model's bodies; ";
  if (recording.names_joints)
    return warn(path + ": " + problem + "check that it is for this model");
  recording.doubts.push_back(problem + "the joint order may not be the task's, so add joint_names");
}

void check_limits(const std::string& path, const PosedRobot& robot, Recording& recording) {
  constexpr double kTolerance = 0.05, kImplausible = 0.5;
  const auto [amount, frame, joint] = limit_excess(robot, recording);
  if (amount <= kTolerance) return;
  const std::string problem = "frame " + std::to_string(frame + 1) + " has " +
                              object_name(robot.model(), mjOBJ_JOINT, robot.joints()[joint]) + " " +
                              decimal(amount) + " beyond its limits; ";
  if (amount < (recording.names_joints ? std::numbers::pi : kImplausible)) {
    return warn(path + ": " + problem + "the robot cannot follow there");
  }
  recording.doubts.push_back(problem +
                             "check the joint order, and that the unit is radians and not degrees");
}

// The geom's support function in the direction -z.
double depth_below_centre(const mjModel& m, const mjData& d, ptrdiff_t geom) {
  const mjtNum* size = m.geom_size + 3 * geom;
  const mjtNum* up = d.geom_xmat + 9 * geom + 6;  // in the geom's axes
  switch (m.geom_type[geom]) {
    case mjGEOM_SPHERE:
      return size[0];
    case mjGEOM_CAPSULE:
      return size[0] + size[1] * std::abs(up[2]);
    case mjGEOM_CYLINDER:
      return size[0] * std::hypot(up[0], up[1]) + size[1] * std::abs(up[2]);
    case mjGEOM_ELLIPSOID:
      return std::hypot(size[0] * up[0], size[1] * up[1], size[2] * up[2]);
    case mjGEOM_MESH: {
      const ptrdiff_t mesh = m.geom_dataid[geom];
      double depth = 0;
      for (ptrdiff_t i = 0; i < m.mesh_vertnum[mesh]; ++i) {
        const float* vertex = m.mesh_vert + 3 * (m.mesh_vertadr[mesh] + i);
        depth = std::max(depth, -(up[0] * vertex[0] + up[1] * vertex[1] + up[2] * vertex[2]));
      }
      return depth;
    }
    default:
      return size[0] * std::abs(up[0]) + size[1] * std::abs(up[1]) + size[2] * std::abs(up[2]);
  }
}

// The least and the greatest, over the frames, of the lowest point's height over the ground.
Bounds floor_gaps(const PosedRobot& robot, const Ground& ground, const Recording& recording) {
  const mjModel& m = robot.model();
  const mjData& d = robot.data();
  Bounds gaps{mjMAXVAL, -mjMAXVAL};
  for (const size_t frame : sample_frames(recording, 500)) {
    robot.set_pose(recording.poses[frame]);
    double gap = mjMAXVAL;
    for (ptrdiff_t geom = 0; geom < m.ngeom; ++geom) {
      if (m.body_rootid[m.geom_bodyid[geom]] != robot.root() || !can_collide(m, geom)) continue;
      gap =
          std::min(gap, ground.clearance(d.geom_xpos + 3 * geom) - depth_below_centre(m, d, geom));
    }
    gaps = {std::min(gaps.low, gap), std::max(gaps.high, gap)};
  }
  return gaps;
}

// Upright if its four numbers were meant as wxyz, and not as they were read.
bool looks_like_wxyz(const Recording& recording) {
  double as_read = 0;
  double otherwise = 0;
  for (const Numbers& pose : recording.poses) {
    as_read += uprightness(&pose[3]);
    otherwise += uprightness(Quaternion{pose[4], pose[5], pose[6], pose[3]}.data());
  }
  const auto frames = static_cast<double>(recording.poses.size());
  return as_read < 0.7 * frames && otherwise > 0.9 * frames;
}

void check_height(const std::string& path, const PosedRobot& robot, const Ground& ground,
                  Recording& recording) {
  constexpr double kTolerance = 0.03, kImplausible = 10;
  const auto [low, high] = floor_gaps(robot, ground, recording);
  if (low == mjMAXVAL || (low <= kTolerance && high >= -kTolerance)) return;
  const std::string problem = "its lowest point stays " +
                              (low > 0 ? decimal(low) + " m above" : decimal(-high) + " m below") +
                              " the floor throughout; ";
  if (!recording.names_quaternion && looks_like_wxyz(recording)) {
    recording.doubts.push_back(problem +
                               "the quaternion columns look like wxyz, and not xyzw, so "
                               "head them qw, qx, qy, qz");
  } else if (low > kImplausible) {
    recording.doubts.push_back(problem +
                               "give positions in metres, or name their unit, such as cm");
  } else {
    warn(path + ": " + problem + "move the base's z by that much");
  }
}

}  // namespace

void check_recording(const std::string& path, const PosedRobot& robot, const Ground& ground,
                     Recording& recording) {
  convert_degrees(path, robot, recording);
  check_bodies(path, robot, recording);
  check_limits(path, robot, recording);
  check_height(path, robot, ground, recording);
}

}  // namespace tandem::tasks
