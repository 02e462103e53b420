#include "motion_checks.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <sstream>

#include "host.hpp"
#include "rotation.hpp"

namespace tandem::tasks {
namespace {

// For each of the task's joints, its index among the recording's.
using JointOrder = std::vector<size_t>;

std::string two_decimals(double value) {
  std::ostringstream text;
  text.precision(2);
  text << std::fixed << value;
  return text.str();
}

// At most `max_count` frames, evenly spaced.
std::vector<size_t> sample_frames(const Recording& recording, size_t max_count) {
  const size_t stride = (recording.poses.size() + max_count - 1) / max_count;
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

struct LimitViolation {
  double amount = 0;
  size_t frame = 0, joint = 0;
};

// The furthest that a joint goes beyond its limits, with hinges multiplied by `factor`.
LimitViolation worst_limit_violation(const PosedRobot& robot, const Recording& recording,
                                     double factor = 1) {
  const mjModel& m = robot.model();
  LimitViolation worst;
  for (size_t frame = 0; frame < recording.poses.size(); ++frame) {
    for (size_t i = 0; i < robot.joints().size(); ++i) {
      const ptrdiff_t joint = robot.joints()[i];
      if (!m.jnt_limited[joint]) continue;
      const double value = recording.poses[frame][kBaseColumns + i] *
                           (m.jnt_type[joint] == mjJNT_HINGE ? factor : 1);
      const double violation =
          std::max(m.jnt_range[2 * joint] - value, value - m.jnt_range[2 * joint + 1]);
      if (violation > worst.amount) worst = {violation, frame, i};
    }
  }
  return worst;
}

void convert_degrees(const std::string& path, const PosedRobot& robot, Recording& recording) {
  constexpr double kRadiansPerDegree = std::numbers::pi / 180;
  if (recording.has_joint_units ||
      worst_limit_violation(robot, recording).amount < 2 * std::numbers::pi)
    return;
  if (worst_limit_violation(robot, recording, kRadiansPerDegree).amount > 0.5) return;
  warn(path +
       ": the joints are read as degrees, since as radians they are far outside their limits");
  for (Numbers& pose : recording.poses) {
    for (size_t i = 0; i < robot.joints().size(); ++i) {
      if (robot.model().jnt_type[robot.joints()[i]] == mjJNT_HINGE)
        pose[kBaseColumns + i] *= kRadiansPerDegree;
    }
  }
}

// The task's order, the model's, and Isaac's breadth-first order with ties by index or by name.
std::vector<JointOrder> candidate_orders(const PosedRobot& robot) {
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
    for (size_t position = 0; position < listed.size(); ++position)
      order[listed[position]] = position;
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

// The smaller of the two directed Hausdorff distances between the file's bodies and the model's, so
// the file may list any subset or superset in any order. The distance of two bodies is the maximum
// over the frames of |position error| + 0.1 m/rad * |rotation error|.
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
        const Vector rotation = rotation_error(quaternion, robot.data().xquat + 4 * body);
        const double error = mju_dist3(position, robot.data().xpos + 3 * body) +
                             (body > 0 ? 0.1 * mju_norm3(rotation.data()) : 0);
        errors[i][body] = std::max(errors[i][body], error);
      }
    }
  }
  double file_to_model = 0;
  for (const Numbers& row : errors)
    file_to_model = std::max(file_to_model, *std::min_element(row.begin(), row.end()));
  double model_to_file = 0;
  for (const ptrdiff_t joint : robot.joints()) {
    double nearest = mjMAXVAL;
    for (const Numbers& row : errors) nearest = std::min(nearest, row[m.jnt_bodyid[joint]]);
    model_to_file = std::max(model_to_file, nearest);
  }
  return std::min(file_to_model, model_to_file);
}

void check_bodies(const std::string& path, const PosedRobot& robot, Recording& recording) {
  constexpr double kMaxError = 0.02;
  const std::vector<size_t>& shape = recording.body_positions.shape;
  if (shape.empty() || shape[1] != recording.body_quaternions.shape[1]) return;
  const std::vector<JointOrder> orders = candidate_orders(robot);
  const double as_read = body_error(robot, recording, orders[0]);
  double min_error = as_read;
  const JointOrder* best = nullptr;
  for (size_t i = 1; !recording.has_joint_names && i < orders.size(); ++i) {
    const double error = body_error(robot, recording, orders[i]);
    if (error >= std::min(min_error, as_read / 2 - 1e-4)) continue;
    min_error = error;
    best = &orders[i];
  }
  if (min_error <= kMaxError) {
    for (Numbers& pose : recording.poses) pose = best != nullptr ? reordered(pose, *best) : pose;
    return;
  }
  const std::string problem = "body_pos_w and body_quat_w are up to " + two_decimals(as_read) +
                              " m from where joint_pos puts the model's bodies; ";
  if (recording.has_joint_names)
    return warn(path + ": " + problem + "check that it is for this model");
  recording.problems.push_back(problem +
                               "the joint order may not be the task's, so add joint_names");
}

void check_limits(const std::string& path, const PosedRobot& robot, Recording& recording) {
  constexpr double kTolerance = 0.05, kImplausible = 0.5;
  const auto [amount, frame, joint] = worst_limit_violation(robot, recording);
  if (amount <= kTolerance) return;
  const std::string problem = "frame " + std::to_string(frame + 1) + " has " +
                              object_name(robot.model(), mjOBJ_JOINT, robot.joints()[joint]) + " " +
                              two_decimals(amount) + " beyond its limits; ";
  if (amount < (recording.has_joint_names ? std::numbers::pi : kImplausible)) {
    return warn(path + ": " + problem + "the robot cannot follow there");
  }
  recording.problems.push_back(
      problem + "check the joint order, and that the unit is radians and not degrees");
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

// The range, over the frames, of the ground clearance of the robot's lowest point.
Bounds ground_clearances(const PosedRobot& robot, const Ground& ground,
                         const Recording& recording) {
  const mjModel& m = robot.model();
  const mjData& d = robot.data();
  Bounds clearances{mjMAXVAL, -mjMAXVAL};
  for (const size_t frame : sample_frames(recording, 500)) {
    robot.set_pose(recording.poses[frame]);
    double clearance = mjMAXVAL;
    for (ptrdiff_t geom = 0; geom < m.ngeom; ++geom) {
      if (m.body_rootid[m.geom_bodyid[geom]] != robot.root() || !can_collide(m, geom)) continue;
      clearance = std::min(
          clearance, ground.clearance(d.geom_xpos + 3 * geom) - depth_below_centre(m, d, geom));
    }
    clearances = {std::min(clearances.low, clearance), std::max(clearances.high, clearance)};
  }
  return clearances;
}

// Whether the base is upright with the quaternion columns read as wxyz, and not as xyzw.
bool looks_like_wxyz(const Recording& recording) {
  double as_read = 0;
  double as_wxyz = 0;
  for (const Numbers& pose : recording.poses) {
    as_read += uprightness(&pose[3]);
    as_wxyz += uprightness(Quaternion{pose[4], pose[5], pose[6], pose[3]}.data());
  }
  const auto frames = static_cast<double>(recording.poses.size());
  return as_read < 0.7 * frames && as_wxyz > 0.9 * frames;
}

void check_height(const std::string& path, const PosedRobot& robot, const Ground& ground,
                  Recording& recording) {
  constexpr double kTolerance = 0.03, kImplausible = 10;
  const auto [low, high] = ground_clearances(robot, ground, recording);
  if (low == mjMAXVAL || (low <= kTolerance && high >= -kTolerance)) return;
  const std::string problem =
      "its lowest point stays " +
      (low > 0 ? two_decimals(low) + " m above" : two_decimals(-high) + " m below") +
      " the floor throughout; ";
  if (!recording.has_quaternion_order && looks_like_wxyz(recording)) {
    recording.problems.push_back(problem +
                                 "the quaternion columns look like wxyz, and not xyzw, so "
                                 "head them qw, qx, qy, qz");
  } else if (low > kImplausible) {
    recording.problems.push_back(problem +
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
