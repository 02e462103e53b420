#include "model_geometry.hpp"

#include <array>
#include <limits>

#include "errors.hpp"

namespace tandem::mujoco {
namespace {

static_assert(int{mjGEOM_PLANE} == TANDEM_GEOM_PLANE &&
              int{mjGEOM_HFIELD} == TANDEM_GEOM_HEIGHT_FIELD &&
              int{mjGEOM_SPHERE} == TANDEM_GEOM_SPHERE &&
              int{mjGEOM_CAPSULE} == TANDEM_GEOM_CAPSULE &&
              int{mjGEOM_ELLIPSOID} == TANDEM_GEOM_ELLIPSOID &&
              int{mjGEOM_CYLINDER} == TANDEM_GEOM_CYLINDER && int{mjGEOM_BOX} == TANDEM_GEOM_BOX &&
              int{mjGEOM_MESH} == TANDEM_GEOM_MESH && int{mjGEOM_SDF} == TANDEM_GEOM_SDF);
static_assert(mjFRICMIX_MAX + 1 == TANDEM_FRICTION_MIX_MAX &&
              mjFRICMIX_GEOMETRIC + 1 == TANDEM_FRICTION_MIX_GEOMETRIC_MEAN &&
              mjFRICMIX_MIN + 1 == TANDEM_FRICTION_MIX_MIN);

// The first keyframe, or else the rest state. Poses are not computed yet.
DataPointer home_state(const mjModel& m) {
  DataPointer data(mj_makeData(&m), mj_deleteData);
  if (m.nkey > 0) mj_resetDataKeyframe(&m, data.get(), 0);
  return data;
}

TandemHeightField height_field_of(const mjModel& m, ptrdiff_t geom) {
  if (m.geom_type[geom] != mjGEOM_HFIELD) return {};
  const ptrdiff_t field = m.geom_dataid[geom];
  const mjtNum* size = m.hfield_size + 4 * field;
  return {.rows = m.hfield_nrow[field],
          .columns = m.hfield_ncol[field],
          .half_x = size[0],
          .half_y = size[1],
          .z_scale = size[2],
          .elevation = m.hfield_data + m.hfield_adr[field]};
}

}  // namespace

ModelGeometry::ModelGeometry(const mjModel& model) : model_(model), home_(home_state(model)) {
  mj_kinematics(&model, home_.get());
  for (ptrdiff_t geom = 0; geom < model.ngeom; ++geom) {
    const mjtNum* position = home_->geom_xpos + 3 * geom;
    const mjtNum* rotation = home_->geom_xmat + 9 * geom;
    geom_poses_.insert(geom_poses_.end(), position, position + 3);
    geom_poses_.insert(geom_poses_.end(), rotation, rotation + 9);
    height_fields_.push_back(height_field_of(model, geom));
  }
  for (int i = 0; i < model.nnumeric; ++i) {
    numerics_.push_back({static_cast<size_t>(model.numeric_size[i]),
                         model.numeric_data + model.numeric_adr[i], nullptr});
  }
}

void ModelGeometry::describe(TandemModelInfo& info) const {
  info.geom_type = model_.geom_type;
  info.geom_pose = geom_poses_.data();
  info.geom_height_field = height_fields_.data();
  info.geom_contype = model_.geom_contype;
  info.geom_conaffinity = model_.geom_conaffinity;
  info.body_weld = model_.body_weldid;
  info.body_mass = model_.body_mass;
  info.gravity_disabled = (model_.opt.disableflags & mjDSBL_GRAVITY) != 0 ? 1 : 0;
  info.numeric_values = numerics_.data();
  info.context = this;
  info.frame_pose = [](const void* self, const double* qpos, TandemFrame frame, double* pose,
                       TandemError* error) {
    return guard(error,
                 [&] { static_cast<const ModelGeometry*>(self)->frame_pose(qpos, frame, pose); });
  };
  info.geom_top = [](const void* self, int32_t geom, double x, double y) {
    return static_cast<const ModelGeometry*>(self)->geom_top(geom, x, y);
  };
  info.friction_mix = model_.opt.fricmix + 1;
  info.geom_friction = model_.geom_friction;
  info.geom_priority = model_.geom_priority;
  info.geom_condim = model_.geom_condim;
  info.pair_condim = model_.pair_dim;
}

void ModelGeometry::frame_pose(const double* qpos, TandemFrame frame, double* pose) const {
  const DataPointer d = home_state(model_);
  mju_copy(d->qpos, qpos, static_cast<int>(model_.nq));
  mj_kinematics(&model_, d.get());
  const ptrdiff_t i = frame.object;
  if (frame.type == TANDEM_OBJECT_BODY) {
    mju_copy3(pose, d->xpos + 3 * i);
    mju_copy4(pose + 3, d->xquat + 4 * i);
    return;
  }
  const bool is_site = frame.type == TANDEM_OBJECT_SITE;
  mju_copy3(pose, (is_site ? d->site_xpos : d->geom_xpos) + 3 * i);
  mju_mat2Quat(pose + 3, (is_site ? d->site_xmat : d->geom_xmat) + 9 * i);
}

double ModelGeometry::geom_top(int geom, double x, double y) const {
  const mjtNum* centre = home_->geom_xpos + ptrdiff_t{3} * geom;
  const std::array start{x, y, centre[2] + model_.geom_rbound[geom] + 1};
  const std::array down{0.0, 0.0, -1.0};
  const int type = model_.geom_type[geom];
  double distance = 0;
  if (type == mjGEOM_HFIELD) {
    distance = mj_rayHfield(&model_, home_.get(), geom, start.data(), down.data(), nullptr);
  } else if (type == mjGEOM_MESH || type == mjGEOM_SDF) {
    distance = mj_rayMesh(&model_, home_.get(), geom, start.data(), down.data(), nullptr);
  } else {
    distance = mju_rayGeom(centre, home_->geom_xmat + ptrdiff_t{9} * geom,
                           model_.geom_size + ptrdiff_t{3} * geom, start.data(), down.data(), type,
                           nullptr);
  }
  return distance >= 0 ? start[2] - distance : -std::numeric_limits<double>::infinity();
}

}  // namespace tandem::mujoco
