// The state shared by the stages that draft a task from a robot's model.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "import/robot_file.hpp"

namespace tandem::drafting {

using Point = std::array<mjtNum, 3>;

struct Leg {
  int foot;                 // body id
  std::vector<int> joints;  // from the hip to the foot, passive ones too, but no wheel
  int wheel;                // its joint, or -1
  Point sole;               // the foot's lowest point, in the foot's frame
  Point sole_in_world;      // the same point in the world frame
};

// As in a task's robot.mirror.
struct Mirror {
  sdk::Texts left, right, negate;
};

struct Servo {
  double kp, kd;
};

struct Draft : RobotFile {
  explicit Draft(const TandemWriteArgs& args)
      : RobotFile(read_robot(args)), flags(args.settings), file(args.output) {}

  // Compiles the spec as it is now.
  void recompile() {
    model = spec.compile();
    data.reset(mj_makeData(model.get()));
  }
  std::string name(mjtObj type, int index) const {
    const char* found = mj_id2name(model.get(), type, index);
    return found != nullptr ? found : std::string(mju_type2Str(type)) + " " + std::to_string(index);
  }
  [[noreturn]] void fail(const std::string& problem) const {
    throw sdk::Error(TANDEM_BAD_INPUT, spec.path() + ": " + problem);
  }
  bool has_flag(const std::string& key) const { return std::ranges::count(flags.keys(), key) > 0; }
  mjsBody* spec_body(int body) const {
    return mjs_findBody(spec.get(), name(mjOBJ_BODY, body).c_str());
  }
  bool is_robot(int body) const { return model->body_rootid[body] == base; }
  bool is_biped() const { return legs.size() == 2 && !is_wheel(legs[0].wheel); }
  bool rolls() const {
    return std::all_of(legs.begin(), legs.end(), [](const Leg& leg) { return leg.wheel >= 0; });
  }
  bool is_wheel(int joint) const {
    return joint >= 0 && std::any_of(legs.begin(), legs.end(),
                                     [&](const Leg& leg) { return leg.wheel == joint; });
  }
  mjtNum& position(int joint) const { return data->qpos[model->jnt_qposadr[joint]]; }
  // The base's position, then its quaternion.
  mjtNum* base_pose() const { return &position(model->body_jntadr[base]); }
  const mjtNum* anchor(ptrdiff_t joint) const { return data->xanchor + 3 * joint; }
  double weight() const { return 9.81 * model->body_subtreemass[base]; }

  sdk::Settings flags;
  fs::path file;  // of the task
  mujoco::ModelPointer model{nullptr, mj_deleteModel};
  mujoco::DataPointer data{nullptr, mj_deleteData};  // its qpos is the standing pose

  int base = 0;
  std::vector<int> joints;  // the driven ones
  double lag_seconds = 0;   // of the actuators' filters, which the task has as a delay
  std::vector<Leg> legs;
  double height = 0;  // of the base in the standing pose
  std::optional<Mirror> mirror;
  std::vector<Servo> servos;  // for each of `joints`
  bool keeps_gains = false;   // they are all the model's own
  bool is_standing = false;   // for 3 s, with no action
  int ground = -1;            // the geom that it stands on
};

// The first stage. It also names what has no name.
void find_base(Draft& draft);
// Whether the base has no free joint, and the robot is one chain that at most ends in fingers.
bool is_fixed_arm(const Draft& draft);
// Each writes the task and its scene.
void write_walking_task(Draft& draft);
void write_reaching_task(Draft& draft);

// The stages of a walking task, in order.
//
// Adds a free joint, actuators and a floor where they are missing, and sets the timestep.
void complete_scene(Draft& draft);
// Turns the base so that the legs hang down.
void stand_upright(Draft& draft);
void find_legs(Draft& draft);
// Gives the robot a new base if its own is not in the trunk, with x forward and z up. The legs must
// then be found again.
bool reframe_base(Draft& draft);
void find_stance(Draft& draft);
// Adds the standing keyframe, a site at each sole, and the collision filters.
void finish_scene(Draft& draft);
// Simulates the scene, and settles its gains and driven joints.
void check_draft(Draft& draft);

// scene.cpp
pugi::xml_document scene_document(const Draft& draft);
void apply_pose_flag(Draft& draft);
void set_integrator(Draft& draft);
// Makes the data's qpos the first keyframe. `name` is for a new one.
void set_keyframe(Draft& draft, const char* name);
// Clamps a position to a margin inside the limits, so that the joint can move both ways.
double clamp_with_margin(const mjModel& m, ptrdiff_t joint, double position);
bool is_below(const mjModel& m, int body, int top);

// actuators.cpp
//
// Adds motors if there are none, and takes filters off. The model must then be compiled again.
void prepare_actuators(Draft& draft);
void find_driven_joints(Draft& draft);
// The first actuator that can be the joint's servo, or -1.
int actuator_of(const mjModel& m, int joint);
// The gains of a position or velocity actuator, in the joint's units. Zero for a motor.
Servo own_servo(const mjModel& m, int joint);
bool has_servos(const Draft& draft);
// Infinite if there is none.
double torque_limit(const mjModel& m, int joint);

// gains.cpp
//
// `stiffening` scales the guessed gains of the legs.
void choose_servos(Draft& draft, double stiffening);
// Whether a joint is in a leg, and how far down it: from 0 at the hip to 1 at the sole.
std::optional<double> place_in_leg(const Draft& draft, int joint);

// contacts.cpp
void disable_self_collision(Draft& draft);
void collide_legs_only(Draft& draft);
void exclude_overlaps(Draft& draft);
void let_casters_slide(Draft& draft);
void name_foot_geoms(Draft& draft);
bool can_collide(const mjModel& m, int geom);

// ground.cpp
void add_floor_for_pairs(Draft& draft);
// Adds a plane if there is nothing to stand on. The model must then be compiled again.
void provide_ground(Draft& draft);
// Moves the base up or down until the lowest foot touches the ground.
void set_down(Draft& draft);

// inverse_kinematics.cpp
struct PoseGoal {
  int body;
  std::optional<Point> point;  // in the body's frame; otherwise whichever is lowest
  Point position;
  std::optional<std::array<mjtNum, 4>> orientation;
};
// Moves `joints` within their limits towards the goals, and keeps every equality.
void solve_pose(Draft& draft, const std::vector<int>& joints, const std::vector<PoseGoal>& goals);
// Moves the passive joints until every equality holds.
void close_loops(Draft& draft);

// legs.cpp
//
// The hinge and slide joints that move a body, from the base down.
std::vector<int> joint_chain(const mjModel& m, int body);
// The robot's joints that have no joint below them.
std::vector<int> last_joints(const Draft& draft);

// mirror.cpp
//
// With `evens_pose`, it also takes joints whose positions nearly mirror each other, and makes them.
void find_mirror(Draft& draft, bool evens_pose);

// soles.cpp
//
// The middle of the lowest part of the body's colliding geoms, in the world frame. z is infinite if
// it has none.
Point lowest_point(const mjModel& m, const mjData& d, int body);
void locate_soles(Draft& draft);
// Gives shapes to the feet of a robot that has none there.
void add_missing_soles(Draft& draft);

}  // namespace tandem::drafting
