// Terms for walking on the tiles that the scene "terrain" generates.
#include "frame.hpp"
#include "ground.hpp"

namespace tandem::tasks {
namespace {

// Empty if the model states no such <numeric>.
std::span<const double> find_numeric(const TandemModelInfo& model, std::string_view name) {
  const int index = index_of(model.numerics, name);
  if (index < 0) return {};
  return {model.numeric_values[index].numbers, model.numeric_values[index].count};
}

// Rows go along x, from the easiest. The grid is centred on the origin.
struct Tiles {
  explicit Tiles(const Setup& setup) {
    constexpr std::string_view kName = "terrain_tiles";
    if (!Geometry::of(setup)) setup.reject("", std::string("cannot find tiles: ") + kNoGeometry);
    std::span<const double> values = find_numeric(setup.model(), kName);
    if (values.empty()) {
      const std::optional<Geometry> fallback = Geometry::fallback(setup);
      if (fallback) values = find_numeric(fallback->info(), kName);
    }
    if (values.size() < 3) {
      setup.reject("", R"(needs tiles; give the task "scene": {"plugin": "terrain"})");
    }
    rows = static_cast<int>(values[0]);
    columns = static_cast<int>(values[1]);
    size = values[2];
    floor = values.size() > 3 ? values[3] : 0;
  }

  double centre(double index, int count) const { return (index + 0.5 - count / 2.0) * size; }

  int rows, columns;
  double size;
  double floor;  // the height of the plane that they replace
};

// The terrain curriculum. An episode starts one row harder if in the last one the robot left its
// tile or tracked its command, and one row easier if it fell or was stuck.
Term terrain_start(const Setup& setup) {
  const int base = setup.free_base().base_qpos;
  const Ground ground(setup);
  const Tiles tiles(setup);
  const int command = setup.command("velocity", 3).column;
  const bool has_curriculum = setup.flag("curriculum", true);
  const double control_dt = setup.robot().control_dt;
  const int base_qvel = setup.free_base().base_qvel;
  enum State {
    kRow,
    kStartX,
    kStartY,
    kMaxDistance,        // from the start
    kCommandedDistance,  // the integral of |command|
    kProgress,           // the integral of v . command / |command|
    kSeconds,
    kWidth
  };

  const auto track_progress = [=](const Env& env) {
    float* state = env.state(kWidth);
    const double* position = env.qpos() + base;
    const auto distance =
        static_cast<float>(std::hypot(position[0] - state[kStartX], position[1] - state[kStartY]));
    const float* velocity = env.commands() + command;
    state[kMaxDistance] = std::max(state[kMaxDistance], distance);
    state[kSeconds] += static_cast<float>(control_dt);
    const double speed = std::hypot(velocity[0], velocity[1]);
    if (speed == 0) return;
    const Vector base_velocity = rotate_inverse(position + 3, env.qvel() + base_qvel);
    state[kCommandedDistance] += static_cast<float>(control_dt * speed);
    state[kProgress] += static_cast<float>(
        control_dt * (base_velocity[0] * velocity[0] + base_velocity[1] * velocity[1]) / speed);
  };
  const auto next_row = [=](const Env& env, sdk::Random& random) -> int64_t {
    if (!has_curriculum || env.is_evaluating()) return random.below(tiles.rows);
    const float* state = env.state(kWidth);
    const auto row = static_cast<int>(state[kRow]);
    constexpr double kMinProgress = 0.7;
    const bool tracked_command = env.end() == TANDEM_END_TRUNCATED && state[kSeconds] >= 1 &&
                                 state[kProgress] >= kMinProgress * state[kCommandedDistance];
    if (tracked_command || state[kMaxDistance] > tiles.size / 2) {
      return row + 1 < tiles.rows ? row + 1
                                  : tiles.rows / 2 + random.below(tiles.rows - tiles.rows / 2);
    }
    const bool is_stuck =
        state[kMaxDistance] < tiles.size / 4 && state[kCommandedDistance] > tiles.size;
    return is_stuck || env.end() == TANDEM_END_TERMINATED ? std::max(row - 1, 0) : row;
  };
  const auto start = [=](const Env& env) {
    sdk::Random random = env.random();
    const auto row = static_cast<double>(next_row(env, random));
    double* position = env.qpos() + base;
    position[0] += tiles.centre(row, tiles.rows);
    position[1] += tiles.centre(static_cast<double>(random.below(tiles.columns)), tiles.columns);
    // Lift the base over the highest point of a 3 x 3 grid that covers the feet.
    double highest = ground.height(position[0], position[1]);
    for (const double x : {-0.25, 0.0, 0.25}) {
      for (const double y : {-0.25, 0.0, 0.25}) {
        highest = std::max(highest, ground.height(position[0] + x, position[1] + y));
      }
    }
    position[2] += highest - tiles.floor;
    const std::array<double, kWidth> state{row, position[0], position[1]};
    std::copy(state.begin(), state.end(), env.state(kWidth));
  };
  return {.state_width = kWidth, .run = for_each_env(track_progress), .reset = for_each_env(start)};
}

Term terrain_row(const Setup& setup) {
  const Frame frame(setup);
  const Tiles tiles(setup);
  return scalar_term([=](const Env& env) {
    const double row = std::floor(frame.position(env)[0] / tiles.size + tiles.rows / 2.0);
    return std::clamp(row, 0.0, tiles.rows - 1.0);
  });
}

Term off_terrain(const Setup& setup) {
  const Frame frame(setup);
  const Ground ground(setup);
  const double margin = setup.number("margin", 1, sdk::kNotNegative);
  return scalar_term(
      [=](const Env& env) { return !ground.is_within(frame.position(env), margin); });
}

// How many feet have no ground within `reach` below them, and are `depth` under the ground at
// `reach` to both sides, along x or along y.
Term in_gap(const Setup& setup) {
  const std::vector<int> feet = setup.frames("feet");
  const Ground ground(setup);
  const double depth = setup.number("depth", 0.03);
  const double reach = setup.number("reach", 0.3, sdk::kPositive);
  return sum_of(static_cast<int>(feet.size()), [=](const Env& env, int foot) {
    const auto [x, y, z] = vector_at(env.frames() + feet[foot]);
    const double level = z + depth;
    const auto is_between_edges = [&, x = x, y = y](double dx, double dy) {
      return ground.height(x - dx, y - dy) > level && ground.height(x + dx, y + dy) > level;
    };
    return ground.height(x, y) < z - reach &&
           (is_between_edges(reach, 0) || is_between_edges(0, reach));
  });
}

// clamp(z - offset - ground height, -1, 1) on a grid that follows the frame's position and yaw.
Term height_scan(const Setup& setup) {
  const Frame frame(setup);
  const Ground ground(setup);
  const std::vector<int> points = setup.integers("points", Numbers{17, 11}, {1, 255});
  if (points.size() != 2) setup.reject("points", "give two counts: along x, then along y");
  const double spacing = setup.number("spacing", 0.1, sdk::kPositive);
  const double offset = setup.number("offset", 0.5);
  setup.publish("points", Numbers(points.begin(), points.end()));
  setup.publish("spacing", spacing);
  setup.publish("offset", offset);
  constexpr double kClip = 1;
  setup.publish("clip", kClip);
  if (const std::string name = setup.text("frame", ""); !name.empty()) setup.publish("frame", name);

  const int x_points = points[0];
  const int y_points = points[1];
  const auto scan = [=](const Env& env) {
    const double* position = frame.position(env);
    const double yaw = heading(frame.quaternion(env));
    const double c = spacing * std::cos(yaw);
    const double s = spacing * std::sin(yaw);
    float* output = env.output();
    for (int i = 0; i < x_points; ++i) {
      for (int j = 0; j < y_points; ++j) {
        const double x = i - (x_points - 1) / 2.0;
        const double y = j - (y_points - 1) / 2.0;
        const double ground_height =
            ground.height(position[0] + c * x - s * y, position[1] + s * x + c * y);
        *output++ =
            static_cast<float>(std::clamp(position[2] - offset - ground_height, -kClip, kClip));
      }
    }
  };
  Mirror mirror = Mirror::in_place(std::vector<float>(static_cast<size_t>(x_points) * y_points, 1));
  for (auto row = mirror.source.begin(); row != mirror.source.end(); row += y_points) {
    std::reverse(row, row + y_points);
  }
  return {.width = x_points * y_points,
          .run = for_each_env(scan),
          .mirror = frame_is_symmetric(setup) ? mirror : Mirror{},
          .shape = {x_points, y_points}};
}

}  // namespace

MakersByKind terrain_terms() {
  return {{"event", {{"terrain_start", terrain_start}}},
          {"observation", {{"height_scan", height_scan}}},
          {"reward", {{"in_gap", in_gap}, {"terrain_row", terrain_row}}},
          {"termination", {{"in_gap", in_gap}, {"off_terrain", off_terrain}}}};
}

}  // namespace tandem::tasks
