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
  if (option.integrator == mjINT_IMPLICIT) return "<option integrator=\"implicit\">";
  if (option.integrator != mjINT_EULER && option.integrator != mjINT_IMPLICITFAST &&
      option.integrator != mjINT_RK4) {
    return "any <option integrator> but Euler, implicitfast and RK4";
  }
  if (option.solmix != mjSOLMIX_AVERAGE) return "<option solmix=\"series\">";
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
  if (m.nplugin > 0) return describe_object(m, mjOBJ_PLUGIN, 0);
  for (ptrdiff_t i = 0; i < m.neq; ++i) {
    if (m.eq_type[i] > mjEQ_TENDON) return describe_object(m, mjOBJ_EQUALITY, i);
  }
  for (ptrdiff_t i = 0; i < m.ngeom; ++i) {
    if (m.geom_fluid[mjNFLUID * i] > 0 && (m.opt.density > 0 || m.opt.viscosity > 0)) {
      return "fluidshape=\"ellipsoid\" on " + describe_object(m, mjOBJ_GEOM, i);
    }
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
    if (!mju_isZero(m.jnt_stiffnesspoly + mjNPOLY * i, mjNPOLY) ||
        !mju_isZero(m.dof_dampingpoly + ptrdiff_t{mjNPOLY} * m.jnt_dofadr[i], mjNPOLY)) {
      return "polynomial stiffness or damping on " + joint;
    }
    if (m.jnt_plasticadr[i] >= 0) return "springyield on " + joint;
    if (m.jnt_limited[i] && m.jnt_type[i] != mjJNT_BALL &&
        2 * m.jnt_margin[i] > m.jnt_range[2 * i + 1] - m.jnt_range[2 * i]) {
      return "a margin of over half the range on " + joint;
    }
  }
  return "";
}

std::string check_tendons(const mjModel& m) {
  for (ptrdiff_t i = 0; i < m.ntendon; ++i) {
    const std::string tendon = describe_object(m, mjOBJ_TENDON, i);
    for (const int wrap : std::span(m.wrap_type + m.tendon_adr[i], m.tendon_num[i])) {
      if (wrap > mjWRAP_SITE) return tendon + ", which wraps a geom";
    }
    if (m.tendon_capnum[i] > 0) return "capstan friction on " + tendon;
    if (m.tendon_armature[i] != 0) return "armature on " + tendon;
    if (m.tendon_actfrclimited[i]) return "actuatorfrcrange on " + tendon;
    if (m.tendon_plasticadr[i] >= 0) return "springyield on " + tendon;
    if (!mju_isZero(m.tendon_stiffnesspoly + mjNPOLY * i, mjNPOLY) ||
        !mju_isZero(m.tendon_dampingpoly + mjNPOLY * i, mjNPOLY)) {
      return "polynomial stiffness or damping on " + tendon;
    }
    if (m.tendon_limited[i] &&
        2 * m.tendon_margin[i] > m.tendon_range[2 * i + 1] - m.tendon_range[2 * i]) {
      return "a margin of over half the range on " + tendon;
    }
  }
  return "";
}

std::string check_actuators(const mjModel& m) {
  for (ptrdiff_t i = 0; i < m.nu; ++i) {
    const std::string actuator = describe_object(m, mjOBJ_ACTUATOR, i);
    const int transmission = m.actuator_trntype[i];
    if (transmission == mjTRN_SITE && m.actuator_trnid[2 * i + 1] >= 0) {
      return "refsite on " + actuator;
    }
    if (transmission == mjTRN_SLIDERCRANK || transmission > mjTRN_SITE) {
      return actuator + ", which drives no joint, tendon or site";
    }
    if (m.actuator_dyntype[i] > mjDYN_FILTEREXACT || m.actuator_gaintype[i] > mjGAIN_AFFINE ||
        m.actuator_biastype[i] > mjBIAS_AFFINE || m.actuator_actnum[i] > 1) {
      return actuator + ", which is a muscle, DC motor, PID or user actuator";
    }
    if (m.actuator_historyadr[i] >= 0) return "a delay or history on " + actuator;
    if (m.actuator_damping[i] != 0 || m.actuator_armature[i] != 0 ||
        !mju_isZero(m.actuator_dampingpoly + mjNPOLY * i, mjNPOLY)) {
      return "damping or armature set on " + actuator + " rather than on its joint";
    }
  }
  return "";
}

std::string check_contacts(const mjModel& m) {
  const std::vector<GeomPair> pairs = find_pairs(m);
  if (pairs.size() > kMaxPairs) return "more than 100,000 pairs of geoms that can collide";
  for (const GeomPair& pair : pairs) {
    for (const int geom : {pair.first, pair.second}) {
      if (m.geom_type[geom] > mjGEOM_MESH) {
        return "the signed distance field " + describe_object(m, mjOBJ_GEOM, geom);
      }
      if (m.geom_type[geom] == mjGEOM_MESH && m.mesh_polynum[m.geom_dataid[geom]] == 0) {
        return describe_object(m, mjOBJ_GEOM, geom) + ", whose mesh has no convex hull";
      }
    }
  }
  return "";
}

std::string check_size(const mjModel& m) {
  if (m.nv <= kMaxJointSpaceDofs || !Mechanism(m, {}).solves_in_joint_space) return "";
  return "equalities, tendons or limited ball joints among more than 1,024 degrees of freedom";
}

}  // namespace

std::string find_unsupported(const mjModel& m) {
  for (const auto check : {check_options, check_elements, check_joints, check_tendons,
                           check_actuators, check_contacts, check_size}) {
    if (std::string found = check(m); !found.empty()) return found;
  }
  return "";
}

}  // namespace tandem::simd
