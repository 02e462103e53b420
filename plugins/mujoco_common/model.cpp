#include "model.hpp"

#include <array>
#include <limits>
#include <set>

#include "errors.hpp"
#include "parameters.hpp"

namespace tandem::mujoco {
namespace {

static_assert(int{mjJNT_FREE} == TANDEM_JOINT_FREE && int{mjJNT_BALL} == TANDEM_JOINT_BALL &&
              int{mjJNT_SLIDE} == TANDEM_JOINT_SLIDE && int{mjJNT_HINGE} == TANDEM_JOINT_HINGE);

// The joint that the actuator can drive as a servo, or -1.
int driven_joint(const mjModel& m, ptrdiff_t actuator) {
  if (m.actuator_trntype[actuator] != mjTRN_JOINT || m.actuator_dyntype[actuator] != mjDYN_NONE ||
      m.actuator_gaintype[actuator] != mjGAIN_FIXED || m.actuator_plugin[actuator] >= 0) {
    return -1;
  }
  const int joint = m.actuator_trnid[2 * actuator];
  return m.jnt_type[joint] == mjJNT_HINGE || m.jnt_type[joint] == mjJNT_SLIDE ? joint : -1;
}

constexpr double kInfinity = std::numeric_limits<double>::infinity();
using Range = std::array<mjtNum, 2>;
constexpr Range kUnlimited{-kInfinity, kInfinity};

Range range_of(bool is_limited, const mjtNum* ranges, ptrdiff_t i) {
  return is_limited ? Range{ranges[2 * i], ranges[2 * i + 1]} : kUnlimited;
}

Range scaled(Range range, double factor) {
  if (range == kUnlimited) return range;
  return {range[factor < 0 ? 1 : 0] * factor, range[factor < 0 ? 0 : 1] * factor};
}

Range clipped(Range range, Range limit) {
  return {mju_clip(range[0], limit[0], limit[1]), mju_clip(range[1], limit[0], limit[1])};
}

// Meshes that are only drawn cost time to load, and memory in each thread's copy. Each such geom
// becomes a point, so that no index changes. A name may stand for its pose, and a ray may hit it.
void unload_visual_meshes(const Spec& spec) {
  std::set<std::string> unused, used;
  for (mjsElement* sensor : spec.all(mjOBJ_SENSOR)) {
    if (mjs_asSensor(sensor)->type == mjSENS_RANGEFINDER) return;
    used.emplace(mjs_getString(mjs_asSensor(sensor)->objname));
  }
  for (mjsElement* element : spec.all(mjOBJ_GEOM)) {
    mjsGeom& geom = *mjs_asGeom(element);
    const bool is_only_drawn = geom.type == mjGEOM_MESH && (geom.contype | geom.conaffinity) == 0 &&
                               *mjs_getString(mjs_getName(element)) == 0 &&
                               geom.fluid_ellipsoid == 0 &&
                               mjs_getParent(element)->explicitinertial &&
                               mjs_getCompiler(element)->inertiafromgeom != mjINERTIAFROMGEOM_TRUE;
    (is_only_drawn ? unused : used).emplace(mjs_getString(geom.meshname));
    if (!is_only_drawn) continue;
    geom.type = mjGEOM_SPHERE;
    geom.size[0] = 1e-6;
    mjs_setString(geom.meshname, "");
  }
  for (mjsElement* mesh : spec.all(mjOBJ_MESH)) {
    const std::string name = mjs_getString(mjs_getName(mesh));
    if (unused.contains(name) && !used.contains(name)) mjs_delete(spec.get(), mesh);
  }
}

// A mocap body's nominal pose is the one that episodes start with.
void move_mocap_bodies_home(mjModel& m) {
  for (ptrdiff_t body = 0; m.nkey > 0 && body < m.nbody; ++body) {
    const ptrdiff_t mocap = m.body_mocapid[body];
    if (mocap < 0) continue;
    mju_copy3(m.body_pos + 3 * body, m.key_mpos + 3 * mocap);
    mju_copy4(m.body_quat + 4 * body, m.key_mquat + 4 * mocap);
  }
}

}  // namespace

ServoLimits servo_limits(const mjModel& m, ptrdiff_t i) {
  Range ctrl = range_of(m.actuator_ctrllimited[i], m.actuator_ctrlrange, i);
  Range force = range_of(m.actuator_forcelimited[i], m.actuator_forcerange, i);
  if (m.actuator_biastype[i] == mjBIAS_NONE) {
    // A motor's control range is its torque limit.
    force = clipped(scaled(ctrl, m.actuator_gainprm[mjNGAIN * i]), force);
    ctrl = kUnlimited;
  }
  if ((m.opt.disableflags & mjDSBL_CLAMPCTRL) != 0) ctrl = kUnlimited;
  const mjtNum gear = m.actuator_gear[6 * i];
  const int joint = driven_joint(m, i);
  const Range of_joint =
      range_of(joint >= 0 && m.jnt_actfrclimited[joint], m.jnt_actfrcrange, joint);
  return {scaled(ctrl, 1 / gear), clipped(scaled(force, gear), of_joint)};
}

void make_servo(mjModel& m, const TandemServo& servo, bool takes_torque) {
  const ptrdiff_t i = servo.actuator;
  const auto [target, torque] = servo_limits(m, i);
  m.actuator_ctrllimited[i] = target != kUnlimited && !takes_torque;
  m.actuator_forcelimited[i] = torque != kUnlimited;
  if (target != kUnlimited) mju_copy(m.actuator_ctrlrange + 2 * i, target.data(), 2);
  if (torque != kUnlimited) mju_copy(m.actuator_forcerange + 2 * i, torque.data(), 2);
  m.actuator_gear[6 * i] = 1;
  m.actuator_biastype[i] = mjBIAS_AFFINE;
  m.actuator_biasprm[mjNBIAS * i] = 0;
  set_parameter(m, {TANDEM_FIELD_KP, servo.actuator, 0}, servo.kp);
  set_parameter(m, {TANDEM_FIELD_KD, servo.actuator, 0}, servo.kd);
  if (takes_torque) m.actuator_gainprm[mjNGAIN * i] = 1;
}

Model::Model(const TandemModelArgs& args) : path_(args.path), model_(compile({})) {
  const auto refuse = [&](const char* feature) {
    throw sdk::Error(TANDEM_UNSUPPORTED, path_ + ": " + feature);
  };
  if ((model_->opt.enableflags & mjENBL_SLEEP) != 0) {
    refuse("sleeping cannot be saved for each environment; remove sleep=\"enable\" from <flag>");
  }
  if (model_->nu != model_->nactuator || model_->nout != model_->nactuator) {
    refuse("each actuator must have one control and one force; replace those that have several");
  }
  describe();
}

ModelPointer Model::compile(std::span<const TandemParameter> varying) const {
  const Spec spec(path_);
  unload_visual_meshes(spec);
  ModelPointer model = spec.compile();

  // A body compiled as "simple", such as a free box, cannot have its centre of mass moved.
  bool changed = false;
  for (mjsElement* body : spec.all(mjOBJ_BODY)) {
    for (const TandemParameter& parameter : varying) {
      if (parameter.field == TANDEM_FIELD_COM && parameter.object == mjs_getId(body)) {
        mjs_asBody(body)->simple = 0;
        changed = true;
      }
    }
  }
  if (changed) model = spec.compile();
  move_mocap_bodies_home(*model);
  return model;
}

TandemNames Model::names(mjtObj type, mjtSize count) {
  std::vector<const char*>& names = names_.emplace_back();
  for (int i = 0; i < count; ++i) {
    const char* name = mj_id2name(model_.get(), type, i);
    names.push_back(name != nullptr ? name : "");
  }
  return {static_cast<int32_t>(count), names.data()};
}

void Model::describe() {
  const mjModel& m = *model_;
  const auto append = [](std::vector<double>& ranges, Range range) {
    ranges.insert(ranges.end(), range.begin(), range.end());
  };
  for (int i = 0; i < m.njnt; ++i) append(joint_range_, range_of(m.jnt_limited[i], m.jnt_range, i));
  for (int i = 0; i < m.nu; ++i) {
    actuator_joint_.push_back(driven_joint(m, i));
    const auto [target, torque] = servo_limits(m, i);
    append(target_range_, target);
    append(torque_range_, torque);
  }
  for (int i = 0; i < m.npair; ++i) {
    pair_geoms_.insert(pair_geoms_.end(), {m.pair_geom1[i], m.pair_geom2[i]});
  }
  zeros_.resize(m.nv + m.nu);
  info_.struct_size = sizeof(TandemModelInfo);
  info_.timestep = m.opt.timestep;
  info_.nq = static_cast<int32_t>(m.nq);
  info_.nv = static_cast<int32_t>(m.nv);
  info_.bodies = names(mjOBJ_BODY, m.nbody);
  info_.joints = names(mjOBJ_JOINT, m.njnt);
  info_.geoms = names(mjOBJ_GEOM, m.ngeom);
  info_.sites = names(mjOBJ_SITE, m.nsite);
  info_.actuators = names(mjOBJ_ACTUATOR, m.nu);
  info_.body_parent = m.body_parentid;
  info_.geom_body = m.geom_bodyid;
  info_.joint_body = m.jnt_bodyid;
  info_.joint_type = m.jnt_type;
  info_.joint_qpos = m.jnt_qposadr;
  info_.joint_qvel = m.jnt_dofadr;
  info_.joint_range = joint_range_.data();
  info_.actuator_joint = actuator_joint_.data();
  info_.home_qpos = m.nkey > 0 ? m.key_qpos : m.qpos0;
  info_.home_qvel = m.nkey > 0 ? m.key_qvel : zeros_.data();
  info_.home_ctrl = m.nkey > 0 ? m.key_ctrl : zeros_.data();
  info_.pair_count = static_cast<int32_t>(m.npair);
  info_.pair_geoms = pair_geoms_.data();
  info_.servo_target_range = target_range_.data();
  info_.servo_torque_range = torque_range_.data();
  info_.numerics = names(mjOBJ_NUMERIC, m.nnumeric);
  info_.site_body = m.site_bodyid;
  info_.sensors = names(mjOBJ_SENSOR, m.nsensor);
  info_.sensor_info = sensors_.emplace(m).data();
  geometry_.emplace(m).describe(info_);
}

double Model::nominal(TandemParameter parameter) const {
  const mjModel& m = *model_;
  const double value = parameter_slots(*model_, parameter)[0][0];
  if (parameter.field != TANDEM_FIELD_KP && parameter.field != TANDEM_FIELD_KD) return value;
  if (m.actuator_biastype[parameter.object] != mjBIAS_AFFINE) return 0;
  // Gains are stored negated, and act on the joint through the gear twice.
  const double gear = m.actuator_gear[ptrdiff_t{6} * parameter.object];
  return 0.0 - value * gear * gear;
}

ModelPointer Model::specialise(const TandemBatchArgs& args) const {
  const std::span<const TandemParameter> varying(args.parameters, args.parameter_count);
  bool moves_simple_body = false;
  bool moves_com = false;
  for (const TandemParameter& parameter : varying) {
    if (affects_inertia(parameter) && model_->nflex > 0) {
      throw sdk::Error(TANDEM_UNSUPPORTED,
                       path_ + ": inertia cannot be randomised in a model that has a <flex>");
    }
    if (parameter.field != TANDEM_FIELD_COM) continue;
    moves_com = true;
    moves_simple_body |= model_->body_simple[parameter.object] != 0;
  }
  ModelPointer model = moves_simple_body
                           ? compile(varying)
                           : ModelPointer(mj_copyModel(nullptr, model_.get()), mj_deleteModel);
  model->opt.timestep = args.timestep;
  // Sensors are computed apart from the substeps.
  model->opt.disableflags |= mjDSBL_SENSOR;
  // The mid-phase's bounding boxes are stored relative to the nominal centre of mass.
  if (moves_com) model->opt.disableflags |= mjDSBL_MIDPHASE;
  for (int i = 0; i < args.servo_count; ++i) {
    make_servo(*model, args.servos[i],
               args.servo_takes_torque != nullptr && args.servo_takes_torque[i] != 0);
  }
  return model;
}

}  // namespace tandem::mujoco
