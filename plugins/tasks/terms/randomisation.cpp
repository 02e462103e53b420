// Domain randomisation: events that draw physical parameters for each episode.
#include "randomisation.hpp"

#include <algorithm>

#include "friction_check.hpp"
#include "geometry.hpp"
#include "rotation.hpp"

namespace tandem::tasks {

void widen_ranges(const Setup& setup, const Randomisation& randomisation) {
  const auto [scale, add] = std::pair{randomisation.scale, randomisation.add};
  for (const auto [column, weight] : randomisation.targets) {
    const std::span<double, 2> range = setup.parameter_range(column);
    range[0] = std::min(range[0] * scale.low, range[0] * scale.high) +
               std::min(weight * add.low, weight * add.high);
    range[1] = std::max(range[1] * scale.low, range[1] * scale.high) +
               std::max(weight * add.low, weight * add.high);
  }
}

Term randomise(const Setup& setup, const std::vector<Randomisation>& randomisations) {
  for (const Randomisation& randomisation : randomisations) widen_ranges(setup, randomisation);
  return {.reset = for_each_env([=](const Env& env) {
            sdk::Random random = env.random();
            for (const Randomisation& randomisation : randomisations) {
              const double scale = draw(random, randomisation.scale);
              const double add = draw(random, randomisation.add);
              for (const auto [column, weight] : randomisation.targets) {
                double& value = env.parameters()[column];
                value = std::lerp(value, value * scale + weight * add, env.randomisation_share());
              }
            }
          })};
}

namespace {

struct MassPart {
  int body;
  double weight = 1;                   // its fraction of the total mass
  Quaternion orientation{1, 0, 0, 0};  // relative to the named body
};

// The body itself; or, if it is nearly massless, as a URDF's root link often is, all the bodies
// that are welded to it.
std::vector<MassPart> mass_parts(const Setup& setup, int body) {
  constexpr double kMasslessFraction = 0.01;
  const std::optional<Geometry> geometry = Geometry::of(setup);
  if (!geometry) return {{body}};
  const TandemModelInfo& model = geometry->info();
  const auto index = [&](int i) { return geometry->from_engine_index(TANDEM_OBJECT_BODY, i); };
  const int named = index(body);
  if (named < 0) return {{body}};

  std::vector<MassPart> parts;
  double total = 0;
  for (int other = 1; other < setup.model().bodies.count; ++other) {
    const int i = index(other);
    if (i < 0 || model.body_weld[i] != model.body_weld[named]) continue;
    parts.push_back({other, model.body_mass[i]});
    total += model.body_mass[i];
  }
  if (model.body_mass[named] >= kMasslessFraction * total) return {{body}};

  const Pose reference = geometry->default_pose({TANDEM_OBJECT_BODY, named});
  for (MassPart& part : parts) {
    const Pose pose = geometry->default_pose({TANDEM_OBJECT_BODY, index(part.body)});
    part.weight /= total;
    part.orientation = quat_mul(quat_conjugate(&reference[3]).data(), &pose[3]);
  }
  return parts;
}

// Of the kinematic tree that the body is in.
double tree_mass(const Setup& setup, int body) {
  const std::optional<Geometry> geometry = Geometry::of(setup);
  if (!geometry) setup.reject("add_share", R"(the engine states no masses; use "add")");
  const TandemModelInfo& model = setup.model();
  const auto root_of = [&](int link) {
    while (link != 0 && model.body_parent[link] != 0) link = model.body_parent[link];
    return link;
  };
  double total = 0;
  for (int other = 1; other < model.bodies.count; ++other) {
    const int index = geometry->from_engine_index(TANDEM_OBJECT_BODY, other);
    if (index >= 0 && root_of(other) == root_of(body)) total += geometry->info().body_mass[index];
  }
  return total;
}

Term randomise_mass(const Setup& setup, int body) {
  Randomisation randomisation{.scale = setup.interval("scale", kOne, sdk::kPositive),
                              .add = setup.interval("add", kZero)};
  if (const Bounds share = setup.interval("add_share", kZero); share.low != 0 || share.high != 0) {
    const double mass = tree_mass(setup, body);
    randomisation.add = {randomisation.add.low + share.low * mass,
                         randomisation.add.high + share.high * mass};
  }
  for (const MassPart& part : mass_parts(setup, body)) {
    randomisation.targets.push_back({setup.parameter(TANDEM_FIELD_MASS, part.body), part.weight});
  }
  Term term = randomise(setup, {randomisation});
  Bounds total{0, 0};
  for (const Randomisation::Target& target : randomisation.targets) {
    total.low += setup.parameter_range(target.column)[0];
    total.high += setup.parameter_range(target.column)[1];
  }
  const std::string name = '"' + std::string(setup.model().bodies.names[body]) + '"';
  if (total.low <= 0 && randomisation.add.low < 0) {
    setup.reject("add",
                 "can give the body " + name + " a mass of " + std::to_string(total.low) +
                     " kg; a zero or negative mass cannot be simulated, so narrow the range");
  }
  if (total.high == 0)
    setup.warn("scale", "has no effect, since " + name + " has no mass; use \"add\"");
  return term;
}

Term randomise_center_of_mass(const Setup& setup, int body) {
  const std::vector<MassPart> parts = mass_parts(setup, body);
  const auto shift = axis_ranges(setup);
  std::vector<Randomisation> randomisations(3);
  for (int axis = 0; axis < 3; ++axis) {
    randomisations[axis].add = shift[axis];
    Vector direction{};
    direction[axis] = 1;
    for (const MassPart& part : parts) {
      const Vector local = rotate_inverse(part.orientation.data(), direction.data());
      for (int i = 0; i < 3; ++i) {
        randomisations[axis].targets.push_back(
            {setup.parameter(TANDEM_FIELD_COM, part.body, i), local[i]});
      }
    }
  }
  return randomise(setup, randomisations);
}

// Each body has a draw of its own.
template <Term (*kRandomise)(const Setup&, int)>
Term for_each_body(const Setup& setup) {
  std::vector<sdk::TermFunction> resets;
  const std::vector<int> bodies = selected_bodies(setup);
  for (const int body : bodies) {
    // A massless body stands for those that are welded to it, unless they have their own draws.
    const auto has_own_draw = [&](const MassPart& part) {
      return part.body != body && std::count(bodies.begin(), bodies.end(), part.body) != 0 &&
             (mass_parts(setup, part.body).size() == 1 || part.body < body);
    };
    const std::vector<MassPart> parts = mass_parts(setup, body);
    if (std::none_of(parts.begin(), parts.end(), has_own_draw))
      resets.push_back(kRandomise(setup, body).reset);
  }
  return {.reset = [resets](TandemTermCall call) {
    for (const sdk::TermFunction& reset : resets) {
      reset(call);
      call.random_key = sdk::derive_key(call.random_key, "body");
    }
  }};
}

// Those that collide, or that a <pair> names.
std::vector<int> colliding_geoms(const TandemModelInfo& model) {
  const int32_t* pairs_end = model.pair_geoms + ptrdiff_t{2} * model.pair_count;
  std::vector<int> geoms;
  for (int geom = 0; geom < model.geoms.count; ++geom) {
    if (model.frame_pose == nullptr ||
        (model.geom_contype[geom] | model.geom_conaffinity[geom]) != 0 ||
        std::find(model.pair_geoms, pairs_end, geom) != pairs_end) {
      geoms.push_back(geom);
    }
  }
  return geoms;
}

// The sliding friction of the geoms, and of each <pair> that names one of them.
Term friction(const Setup& setup) {
  const bool is_for_all = setup.texts("geoms", sdk::Texts{}).empty();
  std::vector<int> geoms;
  for (const int geom :
       is_for_all ? colliding_geoms(setup.model()) : setup.objects("geoms", TANDEM_OBJECT_GEOM)) {
    if (std::count(geoms.begin(), geoms.end(), geom) == 0) geoms.push_back(geom);
  }
  Randomisation randomisation{.scale = setup.interval("scale", kOne, sdk::kPositive),
                              .add = setup.interval("value", kZero, sdk::kNotNegative)};
  const bool scales = randomisation.scale.low != 1 || randomisation.scale.high != 1;
  if (randomisation.add.high > 0) {
    if (scales)
      setup.reject("scale", R"(has no effect beside "value"; remove one, or set it to null)");
    randomisation.scale = {0, 0};
  } else if (!scales) {
    setup.warn("", R"(has no effect; give a "scale", or a "value" above 0)");
  }
  for (const int geom : geoms) {
    randomisation.targets.push_back({setup.parameter(TANDEM_FIELD_FRICTION, geom)});
  }
  const TandemModelInfo& model = setup.model();
  for (int pair = 0; pair < model.pair_count; ++pair) {
    const std::span members(model.pair_geoms + ptrdiff_t{2} * pair, 2);
    if (std::find_first_of(members.begin(), members.end(), geoms.begin(), geoms.end()) ==
        members.end()) {
      continue;
    }
    for (const int tangent : {0, 1}) {
      randomisation.targets.push_back({setup.parameter(TANDEM_FIELD_PAIR_FRICTION, pair, tangent)});
    }
  }
  if (!is_for_all)
    warn_of_overridden_friction(setup, geoms, randomisation.scale, randomisation.add);
  return randomise(setup, {randomisation});
}

Term gravity(const Setup& setup) {
  const std::optional<Geometry> geometry = Geometry::of(setup);
  if (geometry && geometry->info().gravity_disabled != 0) {
    setup.warn("", "has no effect; remove gravity=\"disable\" from the model's <flag>");
  }
  const auto shift = axis_ranges(setup);
  std::vector<Randomisation> randomisations(3);
  for (int axis = 0; axis < 3; ++axis) {
    randomisations[axis] = {.targets = {{setup.parameter(TANDEM_FIELD_GRAVITY, 0, axis)}},
                            .add = shift[axis]};
  }
  return randomise(setup, randomisations);
}

}  // namespace

MakersByKind randomisation_terms() {
  return {{"event",
           {{"mass", for_each_body<randomise_mass>},
            {"center_of_mass", for_each_body<randomise_center_of_mass>},
            {"friction", friction},
            {"gravity", gravity}}}};
}

}  // namespace tandem::tasks
