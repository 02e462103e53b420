#include "support.hpp"

#include "pairs.hpp"

namespace tandem::simd {
namespace {

// A cell's index must be exact in a float.
constexpr ptrdiff_t kMaxHeightFieldPoints = ptrdiff_t{4096} * 4096;

std::string describe_object(const mjModel& m, mjtObj type, ptrdiff_t index) {
  const char* name = mj_id2name(&m, type, static_cast<int>(index));
  const std::string kind = mju_type2Str(type);
  return name != nullptr ? kind + " \"" + name + "\"" : kind + " " + std::to_string(index);
}

std::string check_options(const mjModel& m) {
  const mjOption& option = m.opt;
  if (option.integrator == mjINT_RK4) return "<option integrator=\"RK4\">";
  if (option.integrator == mjINT_IMPLICIT) return "<option integrator=\"implicit\">";
  if (option.integrator != mjINT_EULER && option.integrator != mjINT_IMPLICITFAST) {
    return "any <option integrator> but Euler and implicitfast";
  }
  if (option.solmix != mjSOLMIX_AVERAGE) return "<option solmix=\"series\">";
  if (option.noslip_iterations > 0) return "<option noslip_iterations>";
  if (option.density > 0) return "<option density>";
  if (option.viscosity > 0) return "<option viscosity>";
  // These flags do not affect the dynamics. All others are refused, including any that MuJoCo adds.
  constexpr int kIgnoredFlags = mjENBL_ENERGY | mjENBL_FWDINV | mjENBL_INVDISCRETE;
  for (int bit = 0; bit < mjNENABLE; ++bit) {
    if ((option.enableflags & ~kIgnoredFlags & 1 << bit) == 0) continue;
    std::string flag = mjENABLESTRING[bit];
    std::transform(flag.begin(), flag.end(), flag.begin(), ::tolower);
    return "<flag " + flag + ">";
  }
  return "";
}

std::string check_elements(const mjModel& m) {
  if (m.nflex > 0) return describe_object(m, mjOBJ_FLEX, 0);
  if (m.ntendon > 0) return describe_object(m, mjOBJ_TENDON, 0);
  if (m.neq > 0) return describe_object(m, mjOBJ_EQUALITY, 0);
  if (m.nplugin > 0) return describe_object(m, mjOBJ_PLUGIN, 0);
  for (ptrdiff_t i = 0; i < m.nbody; ++i) {
    if (m.body_mocapid[i] >= 0) return "the mocap " + describe_object(m, mjOBJ_BODY, i);
    if (m.body_gravcomp[i] != 0) return "gravcomp on " + describe_object(m, mjOBJ_BODY, i);
  }
  for (ptrdiff_t i = 0; i < m.ngeom; ++i) {
    if (m.geom_adhesion[i] != 0) return "adhesion on " + describe_object(m, mjOBJ_GEOM, i);
    if (!mju_isZero(m.geom_surfacevel + 6 * i, 6)) {
      return "surfacevel on " + describe_object(m, mjOBJ_GEOM, i);
    }
  }
  for (ptrdiff_t i = 0; i < m.npair; ++i) {
    if (m.pair_adhesion[i] != 0) return "adhesion on " + describe_object(m, mjOBJ_PAIR, i);
  }
  for (ptrdiff_t i = 0; i < m.nhfield; ++i) {
    if (ptrdiff_t{m.hfield_nrow[i]} * m.hfield_ncol[i] > kMaxHeightFieldPoints) {
      return describe_object(m, mjOBJ_HFIELD, i) + ", which has more than 4096 by 4096 points";
    }
  }
  return "";
}

std::string check_joints(const mjModel& m) {
  for (ptrdiff_t i = 0; i < m.njnt; ++i) {
    const std::string joint = describe_object(m, mjOBJ_JOINT, i);
    if (m.jnt_type[i] == mjJNT_BALL) return "the ball " + joint;
    if (!mju_isZero(m.jnt_stiffnesspoly + mjNPOLY * i, mjNPOLY) ||
        !mju_isZero(m.dof_dampingpoly + ptrdiff_t{mjNPOLY} * m.jnt_dofadr[i], mjNPOLY)) {
      return "polynomial stiffness or damping on " + joint;
    }
    if (m.jnt_plasticadr[i] >= 0) return "springyield on " + joint;
    if (m.jnt_limited[i] && 2 * m.jnt_margin[i] > m.jnt_range[2 * i + 1] - m.jnt_range[2 * i]) {
      return "a margin of over half the range on " + joint;
    }
  }
  return "";
}

std::string check_actuators(const mjModel& m) {
  for (ptrdiff_t i = 0; i < m.nu; ++i) {
    const std::string actuator = describe_object(m, mjOBJ_ACTUATOR, i);
    const int transmission = m.actuator_trntype[i];
    if ((transmission != mjTRN_JOINT && transmission != mjTRN_JOINTINPARENT) ||
        m.jnt_type[m.actuator_trnid[2 * i]] == mjJNT_FREE) {
      return actuator + ", which drives no hinge or slide joint";
    }
    if (m.actuator_dyntype[i] != mjDYN_NONE || m.actuator_gaintype[i] != mjGAIN_FIXED ||
        m.actuator_biastype[i] > mjBIAS_AFFINE) {
      return actuator + ", which is no motor, position or velocity actuator";
    }
    if (m.actuator_historyadr[i] >= 0) return "a delay or history on " + actuator;
    if (m.jnt_actuatorid[m.actuator_trnid[2 * i]] != -1) {
      return "damping or armature set on " + actuator + " rather than on its joint";
    }
  }
  return "";
}

bool can_collide(int first, int second) {
  const bool second_is_round = second == mjGEOM_SPHERE || second == mjGEOM_CAPSULE;
  switch (first) {
    case mjGEOM_PLANE:
      return second_is_round || second == mjGEOM_CYLINDER || second == mjGEOM_BOX;
    case mjGEOM_SPHERE:
      return second_is_round || second == mjGEOM_BOX;
    default:
      return second_is_round;
  }
}

std::string check_contacts(const mjModel& m) {
  constexpr std::array kTypeNames{"plane",    "height field", "sphere", "capsule", "ellipsoid",
                                  "cylinder", "box",          "mesh",   "SDF"};
  const auto describe = [&](int geom) {
    return std::string("the ") + kTypeNames.at(m.geom_type[geom]) + " " +
           describe_object(m, mjOBJ_GEOM, geom);
  };
  const std::vector<GeomPair> pairs = find_pairs(m);
  if (pairs.size() > kMaxPairs) return "more than 100,000 pairs of geoms that can collide";
  for (const GeomPair& pair : pairs) {
    if (!can_collide(m.geom_type[pair.first], m.geom_type[pair.second])) {
      return "contact between " + describe(pair.first) + " and " + describe(pair.second);
    }
    if (m.geom_type[pair.first] == mjGEOM_HFIELD && m.body_weldid[m.geom_bodyid[pair.first]] != 0) {
      return describe(pair.first) + ", which moves";
    }
  }
  return "";
}

}  // namespace

std::string find_unsupported(const mjModel& m) {
  for (const auto check :
       {check_options, check_elements, check_joints, check_actuators, check_contacts}) {
    if (std::string found = check(m); !found.empty()) return found;
  }
  return "";
}

}  // namespace tandem::simd
