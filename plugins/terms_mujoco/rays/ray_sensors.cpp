#include "ray_sensors.hpp"

#include <memory>
#include <numbers>

#include "capture_ring.hpp"
#include "compiled.hpp"
#include "frame_images.hpp"
#include "ray_kernel.hpp"

namespace tandem::tasks {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;
constexpr int kMaxRays = 1 << 16;

// A row-major grid of rays. Its mirror image reverses each row.
struct RayGrid {
  RayGrid(const Setup& setup, const char* key, const Numbers& fallback) {
    const std::vector<int> counts = setup.integers(key, fallback, {1, kMaxRays});
    if (counts.size() != 2 || 1.0 * counts[0] * counts[1] > kMaxRays) {
      setup.reject(key, "give two counts, whose product is at most 65,536");
    }
    rows = counts[0];
    columns = counts[1];
    setup.publish(key, Numbers(counts.begin(), counts.end()));
  }

  int rows, columns;
  std::vector<Ray> rays;
  bool is_symmetric = true;
};

enum class Reading { kDistance, kGeom };

struct SensorKind {
  Reading reading;
  double range;
  const char* align;
  bool sees_robot;
};

// The setting, which policy.json also gets.
Numbers published_vector(const Setup& setup, const char* key) {
  Numbers values = setup.numbers(key, Numbers(3), 3);
  setup.publish(key, values);
  return values;
}

class RaySensor {
 public:
  RaySensor(const Setup& setup, RayGrid grid, const SensorKind& kind)
      : grid_(std::move(grid)),
        reading_(kind.reading),
        align_(setup.text("align", kind.align, {"frame", "yaw", "world"})),
        range_(setup.number("range", kind.range, {1e-3, 1e4})),
        noise_(reading_ == Reading::kGeom ? 0 : setup.number("distance_noise", 0, sdk::kFraction)),
        dropout_(setup.number("dropout", 0, sdk::kFraction)),
        pattern_(grid_.rays, grid_.columns, range_),
        ring_(setup, grid_.rays.size()) {
    const sdk::ModelNames names = setup.names("frame");
    const std::string name = setup.text("frame", "");
    const TandemFrame frame =
        name.empty() ? TandemFrame{TANDEM_OBJECT_BODY, setup.robot().root_body} : names.frame(name);
    column_ = setup.frame("frame", names.prefixed_name(frame));
    const Numbers position = published_vector(setup, "position");
    Numbers angles = published_vector(setup, "degrees");
    for (double& angle : angles) angle *= kRadiansPerDegree;
    mount_ =
        RigidTransform::of(position.data(), from_euler(angles[0], angles[1], angles[2]).data());
    grid_.is_symmetric &= position[1] == 0 && angles[0] == 0 && angles[2] == 0 &&
                          align_ != "world" && reading_ == Reading::kDistance &&
                          !setup.joint_mirror().empty() &&
                          FrameImages(setup).image(frame, /*axes=*/true) == frame.object;
    setup.publish("frame", names.name(frame));
    setup.publish("align", align_);
    setup.publish("range", range_);
    read_scene(setup, frame, setup.flag("sees_robot", kind.sees_robot));
  }

  static Term term(const Setup& setup, RayGrid grid, const SensorKind& kind) {
    const auto self = std::make_shared<const RaySensor>(setup, std::move(grid), kind);
    const RayGrid& rays = self->grid_;
    const int frames = self->ring_.frames();
    const int width = frames * rays.rows * rays.columns;
    Mirror mirror = Mirror::in_place(std::vector<float>(width, 1));
    for (auto row = mirror.source.begin(); row != mirror.source.end(); row += rays.columns) {
      std::reverse(row, row + rays.columns);
    }
    return {.width = width,
            .state_width = self->state_width(),
            .run = for_each_env([self](const Env& env) { self->observe(env); }),
            .reset = for_each_env(
                [self](const Env& env) { self->ring_.reset(env, env.state(self->state_width())); }),
            .mirror = rays.is_symmetric ? mirror : Mirror{},
            .shape = {frames, rays.rows, rays.columns}};
  }

 private:
  // A sensor never sees the body that it is on.
  void read_scene(const Setup& setup, TandemFrame frame, bool sees_robot) {
    const mujoco::ModelPointer model = compiled_model(setup);
    const mjModel& m = *model;
    const std::string name = setup.names("frame").name(frame);
    const int own_body = frame.type == TANDEM_OBJECT_BODY ? mj_name2id(&m, mjOBJ_BODY, name.c_str())
                         : frame.type == TANDEM_OBJECT_SITE
                             ? m.site_bodyid[mj_name2id(&m, mjOBJ_SITE, name.c_str())]
                             : m.geom_bodyid[mj_name2id(&m, mjOBJ_GEOM, name.c_str())];
    const std::vector<int> groups = setup.integers("groups", Numbers{0, 1, 2}, {0, mjNGROUP - 1});
    const ptrdiff_t root = compiled_root(setup, m);
    std::vector<int> geoms;
    frame_of_body_.resize(m.nbody);
    for (int geom = 0; geom < m.ngeom; ++geom) {
      const int body = m.geom_bodyid[geom];
      const ptrdiff_t material = m.geom_matid[geom];
      const float alpha =
          material < 0 ? m.geom_rgba[ptrdiff_t{4} * geom + 3] : m.mat_rgba[4 * material + 3];
      const int group = std::clamp(m.geom_group[geom], 0, mjNGROUP - 1);
      if (alpha == 0 || (body == own_body && body != 0) ||
          (!sees_robot && m.body_rootid[body] == root) ||
          std::count(groups.begin(), groups.end(), group) == 0) {
        continue;
      }
      geoms.push_back(geom);
      if (body == 0) continue;
      const char* body_name = mj_id2name(&m, mjOBJ_BODY, body);
      if (body_name == nullptr) {
        setup.reject("", "would see body " + object_name(m, mjOBJ_BODY, body) +
                             ", which has no name; name it in the model");
      }
      frame_of_body_[body] = setup.frame("", std::string("body:") + body_name);
    }
    if (geoms.empty()) setup.reject("groups", "hold no geom that it could see; add a group");
    scene_.emplace(m, geoms);
  }

  int state_width() const { return ring_.width(); }

  RigidTransform pose(const Env& env) const {
    const double* frame = env.frames() + column_;
    Quaternion orientation{1, 0, 0, 0};
    if (align_ == "yaw") apply_yaw(orientation.data(), heading(frame + 3));
    return RigidTransform::of(frame, align_ == "frame" ? frame + 3 : orientation.data()) * mount_;
  }

  void capture(const Env& env, float* readings) const {
    thread_local std::vector<float> distances;
    thread_local std::vector<float> geoms;
    const bool reads_geoms = reading_ == Reading::kGeom;
    const auto range = static_cast<float>(range_);
    const size_t count = grid_.rays.size();
    distances = pattern_.lengths;
    if (reads_geoms) geoms.assign(distances.size(), -1);
    const RigidTransform sensor = pose(env);
    // A diverged state has no pose.
    if (std::abs(sensor.position[0] + sensor.position[1] + sensor.position[2] +
                 sensor.rotation[0]) < 1e6) {
      cast_rays({*scene_, pattern_, sensor, env.frames(), frame_of_body_.data(), distances.data(),
                 reads_geoms ? geoms.data() : nullptr});
    }
    const float* found = reads_geoms ? geoms.data() : distances.data();
    for (size_t i = 0; i < count; ++i)
      readings[i] = found[pattern_.places[i]] * (reads_geoms ? 1 : pattern_.factors[i]);
    if (noise_ == 0 && dropout_ == 0) return;
    sdk::Random random = env.random();
    const double share = env.randomisation_share();
    for (size_t i = 0; i < count; ++i) {
      if (noise_ > 0 && readings[i] < 0.9999F * range) {
        const double error = share * random.uniform(-noise_, noise_);
        readings[i] = std::min(range, static_cast<float>(readings[i] * (1 + error)));
      }
      if (dropout_ > 0 && random.uniform() < share * dropout_)
        readings[i] = reads_geoms ? -1 : range;
    }
  }

  void observe(const Env& env) const {
    float* state = env.state(state_width());
    if (float* slot = ring_.due(env, state)) capture(env, slot);
    for (int frame = 0; frame < ring_.frames(); ++frame) {
      std::copy_n(ring_.visible(env, state, frame), grid_.rays.size(),
                  env.output() + frame * grid_.rays.size());
    }
  }

  RayGrid grid_;
  Reading reading_;
  std::string align_;
  double range_, noise_, dropout_;
  RayPattern pattern_;
  CaptureRing ring_;
  int column_ = 0;
  RigidTransform mount_;
  std::optional<RayScene> scene_;
  std::vector<int> frame_of_body_;
};

// A pinhole camera that looks along x, with z up. Rays go through the pixels' centres, from the
// top left, and a depth is along x.
Term camera(const Setup& setup, Reading reading) {
  RayGrid grid(setup, "pixels", {12, 16});
  const double field = setup.number("vertical_degrees", 58, {1, 170});
  setup.publish("vertical_degrees", field);
  const double pixel = 2 * std::tan(field * kRadiansPerDegree / 2) / grid.rows;
  for (int row = 0; row < grid.rows; ++row) {
    for (int column = 0; column < grid.columns; ++column) {
      const double y = pixel * ((grid.columns - 1) / 2.0 - column);
      const double z = pixel * ((grid.rows - 1) / 2.0 - row);
      const double x = 1 / std::hypot(1.0, y, z);
      grid.rays.push_back({{}, {x, x * y, x * z}, x});
    }
  }
  return RaySensor::term(setup, std::move(grid), {reading, 3, "frame", true});
}

}  // namespace

Term depth_camera(const Setup& setup) { return camera(setup, Reading::kDistance); }
Term segmentation_camera(const Setup& setup) { return camera(setup, Reading::kGeom); }

// A ray is (cos e cos a, cos e sin a, sin e). Both ends of a range count, except in a full turn.
Term lidar(const Setup& setup) {
  RayGrid grid(setup, "rays", {16, 36});
  const Bounds elevation = setup.interval("elevation_degrees", Numbers{-15, 15}, {-90, 90});
  const Bounds azimuth = setup.interval("azimuth_degrees", Numbers{-180, 180}, {-360, 360});
  setup.publish("elevation_degrees", Numbers{elevation.low, elevation.high});
  setup.publish("azimuth_degrees", Numbers{azimuth.low, azimuth.high});
  const auto angle = [](Bounds range, double index, int gaps) {
    return kRadiansPerDegree * std::lerp(range.low, range.high, gaps > 0 ? index / gaps : 0.5);
  };
  // The rays of a full turn are in the middles of equal sectors.
  const bool is_full = azimuth.high - azimuth.low >= 360;
  for (int row = 0; row < grid.rows; ++row) {
    for (int column = 0; column < grid.columns; ++column) {
      const double e = angle(elevation, row, grid.rows - 1);
      const double a = is_full ? angle(azimuth, column + 0.5, grid.columns)
                               : angle(azimuth, column, grid.columns - 1);
      grid.rays.push_back(
          {{}, {std::cos(e) * std::cos(a), std::cos(e) * std::sin(a), std::sin(e)}});
    }
  }
  grid.is_symmetric = azimuth.low == -azimuth.high;
  return RaySensor::term(setup, std::move(grid), {Reading::kDistance, 10, "frame", true});
}

// Downward rays on a grid. x is the outer index, as in height_scan.
Term height_rays(const Setup& setup) {
  RayGrid grid(setup, "points", {17, 11});
  const double spacing = setup.number("spacing", 0.1, sdk::kPositive);
  setup.publish("spacing", spacing);
  for (int i = 0; i < grid.rows; ++i) {
    for (int j = 0; j < grid.columns; ++j) {
      grid.rays.push_back(
          {{spacing * (i - (grid.rows - 1) / 2.0), spacing * (j - (grid.columns - 1) / 2.0), 0},
           {0, 0, -1}});
    }
  }
  return RaySensor::term(setup, std::move(grid), {Reading::kDistance, 3, "yaw", false});
}

}  // namespace tandem::tasks
