// Which of a robot's geoms collide, and with what.
#include <algorithm>
#include <set>
#include <span>

#include "draft.hpp"

namespace tandem::drafting {
namespace {

// Bit 0 of contype and conaffinity makes the robot collide with all else, and not with itself.
// `set_bits(geom, body)` may add to those of the robot.
template <class SetBits>
void filter_contacts(Draft& draft, SetBits set_bits) {
  for (mjsElement* element : draft.spec.all(mjOBJ_GEOM)) {
    mjsGeom& geom = *mjs_asGeom(element);
    if ((geom.contype | geom.conaffinity) == 0) continue;
    const int body = draft.model->geom_bodyid[mjs_getId(element)];
    if (draft.is_robot(body)) {
      geom.contype = 1;
      geom.conaffinity = 0;
      set_bits(geom, body);
    } else {
      geom.contype &= ~1;
      geom.conaffinity |= 1;
    }
  }
}

}  // namespace

bool can_collide(const mjModel& m, int geom) {
  return (m.geom_contype[geom] | m.geom_conaffinity[geom]) != 0 ||
         std::count(m.pair_geom1, m.pair_geom1 + m.npair, geom) != 0 ||
         std::count(m.pair_geom2, m.pair_geom2 + m.npair, geom) != 0;
}

void disable_self_collision(Draft& draft) {
  filter_contacts(draft, [](mjsGeom& /*geom*/, int /*body*/) {});
  draft.notes.emplace_back(
      "Contacts: the robot does not collide with itself, which trains faster. Change that with "
      "--set self_collision=true.");
}

// Without this, a biped's legs learn to pass through each other.
void collide_legs_only(Draft& draft) {
  const mjModel& m = *draft.model;
  filter_contacts(draft, [&](mjsGeom& geom, int body) {
    const std::vector<int> chain = joint_chain(m, body);
    if (chain.empty() || place_in_leg(draft, chain.back()).value_or(0) < 0.3) return;
    const bool is_first = is_below(m, body, m.jnt_bodyid[draft.legs[0].joints[0]]);
    (is_first ? geom.contype : geom.conaffinity) |= 2;
  });
  draft.notes.emplace_back(
      "Contacts: of its own bodies, only the lower legs collide with each other. Change that with "
      "--set self_collision=true.");
}

void exclude_overlaps(Draft& draft) {
  const mjModel& m = *draft.model;
  mjData& d = *draft.data;
  mj_forward(&m, &d);
  std::set<std::pair<int, int>> pairs;
  for (const mjContact& contact : std::span(d.contact, d.ncon)) {
    if (contact.geom[0] < 0 || contact.geom[1] < 0 || contact.dist >= 0) continue;
    const auto [a, b] = std::minmax(m.geom_bodyid[contact.geom[0]], m.geom_bodyid[contact.geom[1]]);
    if (draft.is_robot(a) && draft.is_robot(b)) pairs.emplace(a, b);
  }
  for (const auto& [a, b] : pairs) {
    mjsExclude* exclude = mjs_addExclude(draft.spec.get());
    mjs_setString(exclude->bodyname1, draft.name(mjOBJ_BODY, a).c_str());
    mjs_setString(exclude->bodyname2, draft.name(mjOBJ_BODY, b).c_str());
  }
  if (!pairs.empty()) {
    draft.recompile();
    mj_resetDataKeyframe(draft.model.get(), draft.data.get(), 0);
    draft.notes.push_back("Contacts: " + std::to_string(pairs.size()) +
                          " pairs of bodies overlap as it stands, so they do not collide.");
  }
}

// Makers often fix a caster to the base, where it would brake.
void let_casters_slide(Draft& draft) {
  constexpr double kReach = 0.005;
  const mjModel& m = *draft.model;
  mj_kinematics(&m, draft.data.get());
  int count = 0;
  for (mjsElement* element : draft.spec.all(mjOBJ_GEOM)) {
    const int geom = mjs_getId(element);
    if (m.body_weldid[m.geom_bodyid[geom]] != draft.base || !can_collide(m, geom) ||
        mj_geomDistance(&m, draft.data.get(), geom, draft.ground, kReach, nullptr) >= kReach) {
      continue;
    }
    mjs_asGeom(element)->condim = 1;
    mjs_asGeom(element)->priority = m.geom_priority[draft.ground] + 1;
    ++count;
  }
  if (count == 0) return;
  draft.notes.push_back("Casters: " + std::to_string(count) +
                        " of the base's geoms touch the ground, so they slide without friction.");
}

// A foot also outranks the ground where that changes no contact's friction or condim, so that the
// event "friction" can make it slippery.
void name_foot_geoms(Draft& draft) {
  const mjModel& m = *draft.model;
  const ptrdiff_t ground = draft.ground;
  for (const Leg& leg : draft.legs) {
    int number = 0;
    for (mjsElement* element : draft.spec.all(mjOBJ_GEOM)) {
      const int index = mjs_getId(element);
      if (m.geom_bodyid[index] != leg.foot || !can_collide(m, index)) continue;
      while (name_of(element).empty()) {
        const std::string name =
            draft.name(mjOBJ_BODY, leg.foot) + "_geom" + std::to_string(++number);
        if (mjs_findElement(draft.spec.get(), mjOBJ_GEOM, name.c_str()) == nullptr)
          mjs_setName(element, name.c_str());
      }
      mjsGeom& geom = *mjs_asGeom(element);
      if (geom.priority == m.geom_priority[ground] && geom.condim >= m.geom_condim[ground] &&
          geom.friction[0] >= m.geom_friction[3 * ground] &&
          std::equal(geom.solref, geom.solref + mjNREF, m.geom_solref + mjNREF * ground) &&
          std::equal(geom.solimp, geom.solimp + mjNIMP, m.geom_solimp + mjNIMP * ground)) {
        ++geom.priority;
      }
    }
  }
}

}  // namespace tandem::drafting
