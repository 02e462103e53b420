// What drafting a walking task finds out about a robot, step by step.
#pragma once

#include <array>

#include "spec.hpp"
#include "tandem/abi/writer.h"
#include "tandem/sdk/settings.hpp"

namespace tandem::modelling {

struct Leg {
  int foot;                     // a body
  std::vector<int> joints;      // from the base down
  std::array<double, 3> sole;   // its lowest point, in the foot's frame
  std::array<double, 3> place;  // of that in the world, as the robot stands
};

struct Draft {
  explicit Draft(const TandemWriteArgs& args) : flags(args.settings), spec(args.model) {}

  // Compiles the spec as it is now.
  void refresh() {
    model = spec.compile();
    data.reset(mj_makeData(model.get()));
  }
  std::string name(mjtObj type, int index) const { return mj_id2name(model.get(), type, index); }
  [[noreturn]] void ask(const std::string& problem) const {
    throw sdk::Error(TANDEM_BAD_INPUT, spec.path() + ": " + problem);
  }

  sdk::Settings flags;
  mujoco::Spec spec;
  mujoco::ModelPointer model{nullptr, mj_deleteModel};
  mujoco::DataPointer data{nullptr, mj_deleteData};  // its qpos is the standing pose
  sdk::Texts guesses;

  int base = 0;
  std::vector<int> joints;  // that are driven
  std::vector<Leg> legs;
  double height = 0;  // of the base as it stands
};

// In the order in which they run.
// Gives the model names, a free base, actuators, a floor and a timestep where it lacks them.
void complete_scene(Draft& draft);
void find_legs(Draft& draft);
void find_stance(Draft& draft);
// Adds the stance, the soles and the exclusions that the stance needs.
void finish_scene(Draft& draft);

// The lowest point of the body's shapes that can collide. Infinitely high if it has none.
std::array<double, 3> lowest_point(const mjModel& m, const mjData& d, int body);
sdk::Texts split_at_commas(const std::string& text);
std::string listed(const sdk::Texts& names);

}  // namespace tandem::modelling
