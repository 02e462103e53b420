// Observations of what events randomise, which only a critic or a teacher can know.
#include "events.hpp"
#include "frame_images.hpp"

namespace tandem::tasks {
namespace {

Term parameter_columns(const std::vector<int>& columns, const Mirror& mirror) {
  return vector_term(
      static_cast<int>(columns.size()),
      [columns](const Env& env, int i) { return env.parameters()[columns[i]]; }, mirror);
}

// Its mass, then its centre of mass in its own axes.
Term body_mass(const Setup& setup) {
  std::vector<int> columns;
  const std::vector<int> bodies = selected_bodies(setup);
  for (const int body : bodies) {
    columns.push_back(setup.parameter(TANDEM_FIELD_MASS, body));
    for (int i = 0; i < 3; ++i) columns.push_back(setup.parameter(TANDEM_FIELD_COM, body, i));
  }
  const bool is_symmetric =
      bodies.size() == 1 && !setup.joint_mirror().empty() &&
      FrameImages(setup).image({TANDEM_OBJECT_BODY, bodies[0]}, true) == bodies[0];
  return parameter_columns(columns, is_symmetric ? Mirror::in_place({1, 1, -1, 1}) : Mirror{});
}

// The mean of the geoms' sliding friction.
Term geom_friction(const Setup& setup) {
  std::vector<int> columns = setup.objects("geoms", TANDEM_OBJECT_GEOM);
  for (int& geom : columns) geom = setup.parameter(TANDEM_FIELD_FRICTION, geom);
  const auto count = static_cast<int>(columns.size());
  Term term = sum_of(
      count, [columns](const Env& env, int i) { return env.parameters()[columns[i]]; },
      1.0 / count);
  term.mirror = Mirror::in_place({1});
  return term;
}

}  // namespace

MakersByKind privileged_terms() {
  return {{"observation", {{"body_mass", body_mass}, {"geom_friction", geom_friction}}}};
}

}  // namespace tandem::tasks
