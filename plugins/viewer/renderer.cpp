#include "renderer.hpp"

#include <span>

#include "parameters.hpp"
#include "scenery.hpp"
#include "tandem/sdk/settings.hpp"

namespace tandem::viewer {
namespace {

// The radius about `centre` that encloses every geom not fixed to the world.
double robot_radius(const mjModel& m, const mjData& d, const mjtNum* centre) {
  double radius = 0.05;
  for (ptrdiff_t geom = 0; geom < m.ngeom; ++geom) {
    if (m.body_weldid[m.geom_bodyid[geom]] == 0) continue;
    radius = std::max(radius, mju_dist3(d.geom_xpos + 3 * geom, centre) + m.geom_rbound[geom]);
  }
  return radius;
}

// At the top right, enlarged to fit a third of the view.
void draw_image(const TandemScene& scene, Size size, const mjrContext& context) {
  const double zoom =
      std::min(size.width / 3.0 / scene.image_columns, size.height / 3.0 / scene.image_rows);
  const int width = std::max(static_cast<int>(zoom * scene.image_columns), 1);
  const int height = std::max(static_cast<int>(zoom * scene.image_rows), 1);
  std::vector<unsigned char> rgb;
  for (ptrdiff_t y = height - 1; y >= 0; --y) {
    const uint8_t* row = scene.image + y * scene.image_rows / height * scene.image_columns;
    for (ptrdiff_t x = 0; x < width; ++x)
      rgb.insert(rgb.end(), 3, row[x * scene.image_columns / width]);
  }
  mjr_drawPixels(rgb.data(), nullptr, {size.width - width, size.height - height, width, height},
                 &context);
}

}  // namespace

Renderer::Renderer(const TandemViewArgs& args, Size size, mjtFramebuffer buffer)
    : model_(compile_with_scenery(args.model)), data_(mj_makeData(model_.get()), mj_deleteData) {
  mjModel& m = *model_;
  mj_resetDataKeyframe(&m, data_.get(), 0);
  mj_forward(&m, data_.get());

  const sdk::Settings settings(args.settings);
  mjv_defaultFreeCamera(&m, &camera_);
  mju_copy3(camera_.lookat, data_->subtree_com + ptrdiff_t{3} * std::max(args.followed_body, 0));
  if (args.followed_body >= 0) {
    camera_.type = mjCAMERA_TRACKING;
    camera_.trackbodyid = args.followed_body;
  }
  const double radius = robot_radius(m, *data_, camera_.lookat);
  camera_.distance = settings.number("distance", 3.2 * radius, sdk::kPositive);
  camera_.azimuth = settings.number("azimuth", 130);
  camera_.elevation = settings.number("elevation", -20, {-90, 90});
  // The clipping planes scale with the extent, which terrain makes far too large.
  m.stat.extent = 4 * radius;
  m.vis.global.offwidth = size.width;
  m.vis.global.offheight = size.height;
  m.vis.quality.shadowsize = settings.flag("shadows", true) ? 1024 : 0;
  m.vis.map.shadowclip = 0.6F;
  // Fewer triangles, for software renderers.
  m.vis.map.zfar = 12;
  m.vis.quality.numslices = 16;
  m.vis.quality.numstacks = 8;
  shows_markers_ = settings.flag("markers", args.offscreen == 0);

  mjv_defaultOption(&options_);
  // A model with nothing but collision shapes often has them in a hidden group.
  bool shows_robot = false;
  for (int geom = 0; geom < m.ngeom; ++geom) {
    const int group = std::clamp(m.geom_group[geom], 0, mjNGROUP - 1);
    shows_robot |= m.body_weldid[m.geom_bodyid[geom]] != 0 && options_.geomgroup[group] != 0;
  }
  if (!shows_robot) std::fill_n(options_.geomgroup, mjNGROUP, 1);
  std::fill_n(options_.sitegroup, mjNGROUP, 0);
  constexpr int kSpareGeoms = 1000;
  mjv_makeScene(&m, &scene_, static_cast<int>(m.ngeom) + kSpareGeoms);
  mjr_makeContext(&m, &context_, mjFONTSCALE_100);
  mjr_setBuffer(buffer, &context_);
}

Renderer::~Renderer() {
  mjr_freeContext(&context_);
  mjv_freeScene(&scene_);
}

void Renderer::add_markers(const TandemScene& scene) {
  const double size = model_->stat.extent / 70;
  const auto add = [&](const mjtNum* position, std::array<float, 4> colour) {
    mjvGeom* geom = scene_.geoms + std::min(scene_.ngeom, scene_.maxgeom - 1);
    scene_.ngeom = static_cast<int>(geom - scene_.geoms) + 1;
    const std::array<mjtNum, 3> radii{size, size, size / 2};
    mjv_initGeom(geom, mjGEOM_ELLIPSOID, radii.data(), position, nullptr, colour.data());
    geom->category = mjCAT_DECOR;
    geom->emission = 0.4F;
    return geom;
  };
  mj_collision(model_.get(), data_.get());
  for (const mjContact& contact : std::span(data_->contact, data_->ncon)) {
    if (contact.exclude == 0) add(contact.pos, {1, 0.25F, 0.1F, 1});
  }
  for (const TandemArrow& arrow : std::span(scene.arrows, scene.arrow_count)) {
    std::array<float, 4> colour{0, 0, 0, 1};
    std::copy_n(arrow.colour, 3, colour.begin());
    // MuJoCo draws an arrow half as long as its connector.
    std::array<mjtNum, 3> end{};
    for (int i = 0; i < 3; ++i) end[i] = 2 * arrow.to[i] - arrow.from[i];
    mjv_connector(add(arrow.from, colour), mjGEOM_ARROW, size / 3, arrow.from, end.data());
  }
}

void Renderer::draw(const TandemScene& scene, Size size) {
  const mjModel* m = model_.get();
  mjData* d = data_.get();
  std::copy_n(scene.qpos, m->nq, d->qpos);
  for (int i = 0; i < scene.parameter_count; ++i) {
    const TandemParameter parameter = scene.parameters[i];
    if (parameter.field != TANDEM_FIELD_BODY_POSE) continue;
    mujoco::set_parameter(*model_, parameter, scene.parameter_values[i]);
    mujoco::place_mocap_body(*m, *d, parameter.object);
  }
  mj_kinematics(m, d);
  mj_comPos(m, d);
  // The shadow map covers a square about the sun's axis, so the sun stays above what is followed.
  const ptrdiff_t sun = 3 * (m->nlight - 1);
  const bool follows = camera_.type == mjCAMERA_TRACKING;
  mju_addScl3(model_->light_pos + sun,
              follows ? d->subtree_com + ptrdiff_t{3} * camera_.trackbodyid : camera_.lookat,
              m->light_dir + sun, -m->stat.extent);
  mj_camlight(m, d);
  mj_tendon(m, d);
  mjv_updateScene(m, d, &options_, nullptr, &camera_, mjCAT_ALL, &scene_);
  if (shows_markers_) add_markers(scene);
  const mjrRect viewport{0, 0, size.width, size.height};
  mjr_render(viewport, &scene_, &context_);
  if (*scene.caption != 0) {
    mjr_overlay(mjFONT_NORMAL, mjGRID_TOPLEFT, viewport, scene.caption, "", &context_);
  }
  if (scene.image == nullptr) return;
  // An empty overlay, which the image then covers, sets the projection that drawing pixels needs.
  mjr_overlay(mjFONT_NORMAL, mjGRID_TOPRIGHT, viewport, "", "", &context_);
  draw_image(scene, size, context_);
}

void Renderer::read_pixels(Size size, unsigned char* pixels) const {
  mjr_readPixels(pixels, nullptr, {0, 0, size.width, size.height}, &context_);
}

void Renderer::move_camera(mjtMouse action, double right, double down) {
  mjv_moveCamera(model_.get(), action, right, down, &camera_);
}

}  // namespace tandem::viewer
