#include "friction_check.hpp"

#include <algorithm>
#include <sstream>

#include "geometry.hpp"

namespace tandem::tasks {
namespace {

struct FrictionCheck {
  const Geometry& geometry;
  Bounds scale, add;
  const TandemModelInfo& model = geometry.info();
  std::vector<int> listed{};

  bool is_listed(int geom) const { return std::count(listed.begin(), listed.end(), geom) > 0; }

  // -1 if no <pair> joins them.
  int pair_of(int a, int b) const {
    for (int i = 0; i < model.pair_count; ++i) {
      const int32_t* members = model.pair_geoms + ptrdiff_t{2} * i;
      if (std::minmax(members[0], members[1]) == std::minmax(a, b)) return i;
    }
    return -1;
  }

  // The geoms that it can collide with: those that make a static-moving contact, if there are any.
  std::vector<int> partners(int geom) const {
    std::vector<int> with_world;
    std::vector<int> between_moving;
    for (int other = 0; other < model.geoms.count; ++other) {
      if (model.body_weld[model.geom_body[other]] == model.body_weld[model.geom_body[geom]]) {
        continue;
      }
      const int affinity = (model.geom_contype[geom] & model.geom_conaffinity[other]) |
                           (model.geom_contype[other] & model.geom_conaffinity[geom]);
      if (affinity == 0 && pair_of(geom, other) < 0) continue;
      const bool has_static = geometry.is_static_geom(geom) != geometry.is_static_geom(other);
      (has_static ? with_world : between_moving).push_back(other);
    }
    return with_world.empty() ? between_moving : with_world;
  }

  // Why scaling `geom` does not scale their contact's friction, with the fix. Empty if it does.
  std::string override_reason(int geom, int other) const {
    constexpr const char* kFrictionless = "the contact has condim 1, and so no friction; raise it";
    if (const int pair = pair_of(geom, other); pair >= 0) {
      return model.pair_condim[pair] == 1 ? kFrictionless : "";
    }
    const int priority = model.geom_priority[geom] - model.geom_priority[other];
    if (priority < 0) return is_listed(other) ? "" : "that geom has a higher priority; list it too";
    if (std::max(model.geom_condim[geom], priority > 0 ? 1 : model.geom_condim[other]) == 1) {
      return kFrictionless;
    }
    if (priority > 0 || is_listed(other)) return "";
    const double own = model.geom_friction[ptrdiff_t{3} * geom];
    const double bound = model.geom_friction[ptrdiff_t{3} * other];
    const bool is_lower =
        model.friction_mix == TANDEM_FRICTION_MIX_MAX && own * scale.low + add.low < bound;
    const bool is_upper =
        model.friction_mix == TANDEM_FRICTION_MIX_MIN && own * scale.high + add.high > bound;
    if (!is_lower && !is_upper) return "";
    std::ostringstream text;
    text << "the contact's friction is never " << (is_lower ? "below" : "above") << " that geom's, "
         << bound << "; list it too, or give this one a higher priority";
    return text.str();
  }
};

}  // namespace

void warn_of_overridden_friction(const Setup& setup, std::span<const int> geoms, Bounds scale,
                                 Bounds add) {
  const std::optional<Geometry> geometry = Geometry::of(setup);
  if (!geometry || geometry->info().friction_mix == 0) return;
  FrictionCheck check{*geometry, scale, add};
  for (const int geom : geoms) {
    const int index = geometry->from_engine_index(TANDEM_OBJECT_GEOM, geom);
    if (index >= 0) check.listed.push_back(index);
  }
  const bool lists_moving = std::any_of(check.listed.begin(), check.listed.end(),
                                        [&](int geom) { return !geometry->is_static_geom(geom); });
  for (const int geom : check.listed) {
    const std::string name = geometry->geom_label(geom);
    const std::vector<int> partners = check.partners(geom);
    if (partners.empty()) {
      setup.warn("geoms", name +
                              " collides with nothing, so its friction has no effect; list the "
                              "geoms that touch");
    }
    // If moving geoms are listed too, the floor's contacts with unlisted ones do not matter.
    if (geometry->is_static_geom(geom) && lists_moving) continue;
    for (const int other : partners) {
      const std::string reason = check.override_reason(geom, other);
      if (reason.empty()) continue;
      setup.warn("geoms", std::string("the friction of ")
                              .append(name)
                              .append(" is overridden against ")
                              .append(geometry->geom_label(other))
                              .append(": ")
                              .append(reason));
      break;
    }
  }
}

}  // namespace tandem::tasks
