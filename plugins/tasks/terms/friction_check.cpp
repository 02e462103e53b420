#include "friction_check.hpp"

#include <algorithm>
#include <sstream>

#include "compiled.hpp"

namespace tandem::tasks {
namespace {

struct FrictionCheck {
  const mjModel& m;
  std::vector<ptrdiff_t> listed;
  Bounds scale;

  bool is_listed(ptrdiff_t geom) const {
    return std::count(listed.begin(), listed.end(), geom) > 0;
  }

  // -1 if no <pair> joins them.
  int pair_of(ptrdiff_t a, ptrdiff_t b) const {
    for (int i = 0; i < m.npair; ++i) {
      if (std::minmax<ptrdiff_t>({m.pair_geom1[i], m.pair_geom2[i]}) == std::minmax({a, b}))
        return i;
    }
    return -1;
  }

  // Those that it can touch. Contacts between the world and what moves come before any others.
  std::vector<ptrdiff_t> partners(ptrdiff_t geom) const {
    std::vector<ptrdiff_t> across;
    std::vector<ptrdiff_t> alike;
    for (ptrdiff_t other = 0; other < m.ngeom; ++other) {
      if (m.body_weldid[m.geom_bodyid[other]] == m.body_weldid[m.geom_bodyid[geom]]) continue;
      const int affinity = (m.geom_contype[geom] & m.geom_conaffinity[other]) |
                           (m.geom_contype[other] & m.geom_conaffinity[geom]);
      if (affinity == 0 && pair_of(geom, other) < 0) continue;
      (is_static_geom(m, geom) != is_static_geom(m, other) ? across : alike).push_back(other);
    }
    return across.empty() ? alike : across;
  }

  // Why their contact does not follow the scale, with the fix. Empty if it does.
  std::string obstacle(ptrdiff_t geom, ptrdiff_t other) const {
    constexpr const char* kFrictionless = "the contact has condim 1, and so no friction; raise it";
    if (const int pair = pair_of(geom, other); pair >= 0) {
      return m.pair_dim[pair] == 1 ? kFrictionless : "";
    }
    const int lead = m.geom_priority[geom] - m.geom_priority[other];
    if (lead < 0) return is_listed(other) ? "" : "that geom has a higher priority; list it too";
    if (std::max(m.geom_condim[geom], lead > 0 ? 1 : m.geom_condim[other]) == 1)
      return kFrictionless;
    if (lead > 0 || is_listed(other)) return "";
    const double own = m.geom_friction[3 * geom];
    const double theirs = m.geom_friction[3 * other];
    const bool is_floor = m.opt.fricmix == mjFRICMIX_MAX && own * scale.low < theirs;
    const bool is_ceiling = m.opt.fricmix == mjFRICMIX_MIN && own * scale.high > theirs;
    if (!is_floor && !is_ceiling) return "";
    std::ostringstream words;
    words << "the contact's friction is never " << (is_floor ? "below" : "above")
          << " that geom's, " << theirs << "; list it too, or give this one a higher priority";
    return words.str();
  }
};

}  // namespace

void warn_of_overridden_friction(const Setup& setup, std::span<const int> geoms, Bounds scale) {
  const std::shared_ptr<const mjModel> model = compiled_model_if_any(setup);
  if (!model) return;
  const mjModel& m = *model;
  FrictionCheck check{m, {}, scale};
  for (const int geom : geoms) {
    check.listed.push_back(compiled_id(m, mjOBJ_GEOM, setup.model().geoms, geom));
  }
  const bool lists_moving = std::any_of(check.listed.begin(), check.listed.end(),
                                        [&](ptrdiff_t geom) { return !is_static_geom(m, geom); });
  for (const ptrdiff_t geom : check.listed) {
    const std::string name = object_name(m, mjOBJ_GEOM, geom);
    const std::vector<ptrdiff_t> partners = check.partners(geom);
    if (partners.empty()) {
      setup.warn("geoms", name +
                              " collides with nothing, so its friction has no effect; list the "
                              "geoms that touch");
    }
    // With the feet listed too, the floor's other contacts are not the ones that were meant.
    if (is_static_geom(m, geom) && lists_moving) continue;
    for (const ptrdiff_t other : partners) {
      const std::string obstacle = check.obstacle(geom, other);
      if (obstacle.empty()) continue;
      setup.warn("geoms", std::string("the friction of ")
                              .append(name)
                              .append(" is overridden against ")
                              .append(object_name(m, mjOBJ_GEOM, other))
                              .append(": ")
                              .append(obstacle));
      break;
    }
  }
}

}  // namespace tandem::tasks
