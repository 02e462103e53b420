// Rewards that shape a gait with no clock.
#include <utility>

#include "contact_groups.hpp"
#include "ground.hpp"
#include "zero_command.hpp"

namespace tandem::tasks {
namespace {

// The sum, over the feet that land in this step, of value(env, foot, seconds of its flight).
template <class Value>
Term landing_term(const Setup& setup, const ContactGroups& feet, Value value) {
  const ZeroCommand is_standing(setup);
  const int count = feet.size();
  // The state is the number of steps for which each foot has been in the air.
  Term term = sum_of(count, [=, dt = setup.robot().control_dt](const Env& env, int foot) {
    float& steps = env.state(count)[foot];
    const double flight = std::exchange(steps, feet.touches(env, foot) ? 0 : steps + 1) * dt;
    return steps == 0 && flight > 0 && !is_standing(env) ? value(env, foot, flight) : 0;
  });
  term.state_width = count;
  term.reset = for_each_env([count](const Env& env) { std::fill_n(env.state(count), count, 0); });
  return term;
}

Term air_time(const Setup& setup) {
  const ContactGroups feet = ContactGroups::feet(setup);
  const double threshold = setup.number("threshold", 0.1, sdk::kNotNegative);
  return landing_term(setup, feet, [threshold](const Env& /*env*/, int /*foot*/, double flight) {
    return flight - threshold;
  });
}

Term soft_landing(const Setup& setup) {
  const ContactGroups feet = ContactGroups::feet(setup);
  return landing_term(setup, feet, [feet](const Env& env, int foot, double /*flight*/) {
    const auto [x, y, z] = feet.force(env, foot);
    return std::hypot(x, y, z);
  });
}

double squared_planar_speed(const double* frame) {
  return square(frame[TANDEM_FRAME_LINEAR_VELOCITY]) +
         square(frame[TANDEM_FRAME_LINEAR_VELOCITY + 1]);
}

std::vector<int> foot_frames(const Setup& setup) {
  std::vector<int> frames;
  for (const sdk::GeomGroup& group : setup.geom_groups("feet")) {
    frames.push_back(setup.frame("feet", setup.names("feet").prefixed_name(group.owner)));
  }
  return frames;
}

Term slip(const Setup& setup) {
  const ContactGroups feet = ContactGroups::feet(setup);
  const ZeroCommand is_standing(setup);
  const std::vector<int> frames = foot_frames(setup);
  return sum_of(feet.size(), [=](const Env& env, int foot) {
    const bool counts = feet.touches(env, foot) && !is_standing(env);
    return counts ? squared_planar_speed(env.frames() + frames[foot]) : 0;
  });
}

Term clearance(const Setup& setup) {
  const std::vector<int> frames = setup.frames("feet");
  const double height = setup.number("height", 0.1, sdk::kNotNegative);
  const ZeroCommand is_standing(setup);
  const Ground ground(setup);
  return sum_of(static_cast<int>(frames.size()), [=](const Env& env, int foot) {
    const double* frame = env.frames() + frames[foot];
    if (is_standing(env)) return 0.0;
    return std::abs(ground.clearance(frame) - height) * std::sqrt(squared_planar_speed(frame));
  });
}

// The mean, over the episode's steps so far, of how far a foot rose above the higher of the places
// where it left the ground and landed. A flight of under 0.1 s is no step.
Term step_height(const Setup& setup) {
  constexpr double kShortestFlight = 0.1;
  const ContactGroups feet = ContactGroups::feet(setup);
  const std::vector<int> frames = foot_frames(setup);
  constexpr int kSum = 0, kSteps = 1, kFeet = 2;
  enum FootState { kLiftOff, kApex, kFlight, kFootWidth };
  const int width = kFeet + kFootWidth * feet.size();
  Term term = scalar_term([=, dt = setup.robot().control_dt](const Env& env) {
    float* state = env.state(width);
    for (int foot = 0; foot < feet.size(); ++foot) {
      float* own = state + kFeet + ptrdiff_t{kFootWidth} * foot;
      const auto height = static_cast<float>(env.frames()[frames[foot] + 2]);
      if (!feet.touches(env, foot)) {
        own[kApex] = std::max(own[kApex], height);
        own[kFlight] += 1;
        continue;
      }
      if (std::exchange(own[kFlight], 0) * dt >= kShortestFlight) {
        state[kSum] += std::max(0.0F, own[kApex] - std::max(own[kLiftOff], height));
        state[kSteps] += 1;
      }
      own[kLiftOff] = own[kApex] = height;
    }
    return state[kSum] / std::max(state[kSteps], 1.0F);
  });
  term.state_width = width;
  // The fall with which an episode may begin is no step.
  term.reset = for_each_env([=](const Env& env) {
    std::fill_n(env.state(width), width, 0);
    for (int i = kFeet + kFlight; i < width; i += kFootWidth) env.state(width)[i] = -1e9F;
  });
  return term;
}

}  // namespace

MakersByKind feet_terms() {
  return {{"reward",
           {{"air_time", air_time},
            {"soft_landing", soft_landing},
            {"slip", slip},
            {"step_height", step_height},
            {"clearance", clearance}}}};
}

}  // namespace tandem::tasks
