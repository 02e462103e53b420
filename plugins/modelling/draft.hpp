// The state shared by the stages that draft a task from a robot's model.
#pragma once

#include <array>
#include <optional>

#include "spec.hpp"
#include "tandem/abi/writer.h"
#include "tandem/sdk/settings.hpp"

namespace tandem::modelling {

struct Leg {
  int foot;                             // body id
  std::vector<int> joints;              // from the base to the foot
  std::array<double, 3> sole;           // the foot's lowest point, in the foot's frame
  std::array<double, 3> sole_in_world;  // the same point in the world frame
};

// As in a task's robot.mirror.
struct Mirror {
  sdk::Texts left, right, negate;
};

struct Draft {
  explicit Draft(const TandemWriteArgs& args) : flags(args.settings), spec(args.model) {}

  // Compiles the spec as it is now.
  void recompile() {
    model = spec.compile();
    data.reset(mj_makeData(model.get()));
  }
  std::string name(mjtObj type, int index) const { return mj_id2name(model.get(), type, index); }
  [[noreturn]] void fail(const std::string& problem) const {
    throw sdk::Error(TANDEM_BAD_INPUT, spec.path() + ": " + problem);
  }

  sdk::Settings flags;
  mujoco::Spec spec;
  mujoco::ModelPointer model{nullptr, mj_deleteModel};
  mujoco::DataPointer data{nullptr, mj_deleteData};  // its qpos is the standing pose
  sdk::Texts notes;  // written as comments at the top of the task file

  int base = 0;
  std::vector<int> joints;  // the actuated ones
  std::vector<Leg> legs;
  double height = 0;  // of the base in the standing pose
  std::optional<Mirror> mirror;
};

// The first stage. It also names what has no name.
void find_base(Draft& draft);
// Whether the base has no free joint, and the robot is one chain that at most ends in fingers.
bool is_fixed_arm(const Draft& draft);
// Each writes the scene beside `file`.
void write_walking_task(Draft& draft, const std::string& file);
void write_reaching_task(Draft& draft, const std::string& file);

// The stages of a walking task, in order.
//
// Adds a free joint, actuators and a floor where they are missing, and sets the timestep.
void complete_scene(Draft& draft);
void find_legs(Draft& draft);
void find_stance(Draft& draft);
void find_mirror(Draft& draft);
// Adds the standing keyframe, a site at each sole, and the collision filters.
void finish_scene(Draft& draft);

void add_motors(Draft& draft);
void apply_pose_flag(Draft& draft);
void set_integrator(Draft& draft);
void find_actuated_joints(Draft& draft);
void disable_self_collision(Draft& draft);
// Makes the data's qpos the first keyframe. `name` is for a new one.
void set_keyframe(Draft& draft, const char* name);
bool has_servos(const Draft& draft);
// Clamps a position to a margin inside the limits, so that the joint can move both ways.
double clamp_with_margin(const mjModel& m, ptrdiff_t joint, double position);

// The lowest point of the body's colliding geoms, in the world frame. z is infinite if it has none.
std::array<double, 3> lowest_point(const mjModel& m, const mjData& d, int body);
sdk::Texts split_at_commas(const std::string& text);
std::string join_with_commas(const sdk::Texts& names);

}  // namespace tandem::modelling
