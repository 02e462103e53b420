// The term "expr", and the stock terms that are formulas.
#include "formula/formula.hpp"
#include "terms.hpp"

namespace tandem::tasks {
namespace {

Term expr(const Setup& setup) {
  const std::string text = setup.text("expr", kRequired);
  Term term = formula::make_term(setup, "expr", text);
  if (setup.kind() != "observation" && term.width != 1) {
    setup.reject("expr", "gives " + std::to_string(term.width) + " values, and a " +
                             std::string(setup.kind()) +
                             " is one number; reduce them, as with sum(...) or max(...)");
  }
  setup.publish("expr", text);
  return term;
}

// A named value for other terms to read. It follows the commands before it when they are redrawn.
Term expr_command(const Setup& setup) {
  const std::string text = setup.text("expr", kRequired);
  Term term = formula::make_term(setup, "expr", text);
  setup.publish("expr", text);
  term.resample = term.run;
  term.reset = [run = term.run, reset = term.reset](const TandemTermCall& call) {
    if (reset) reset(call);
    run(call);
  };
  return term;
}

Term joint_acceleration(const Setup& setup) { return formula::make_term(setup, "", "sum(qdd**2)"); }
Term energy(const Setup& setup) { return formula::make_term(setup, "", "sum(abs(torque * qd))"); }

Term contact_formula(const Setup& setup, const char* text) {
  setup.geom_groups("geoms");
  return formula::make_term(setup, "geoms", text,
                            {{"geoms", setup.texts("geoms", kRequired)},
                             {"threshold", setup.number("threshold", 1, sdk::kNotNegative)}});
}

Term undesired_contact(const Setup& setup) {
  return contact_formula(setup, "sum(force(geoms) > threshold)");
}
Term illegal_contact(const Setup& setup) {
  return contact_formula(setup, "max(force(geoms)) > threshold");
}

Term sensor(const Setup& setup) {
  const std::string name = setup.text("sensor", kRequired);
  setup.publish("sensor", name);
  return formula::make_term(setup, "sensor", "sensor(name)", {{"name", sdk::Texts{name}}});
}

}  // namespace

MakersByKind formula_terms() {
  return {{"reward",
           {{"expr", expr},
            {"joint_acceleration", joint_acceleration},
            {"energy", energy},
            {"undesired_contact", undesired_contact}}},
          {"command", {{"expr", expr_command}}},
          {"termination", {{"expr", expr}, {"illegal_contact", illegal_contact}}},
          {"observation", {{"expr", expr}, {"sensor", sensor}}}};
}

}  // namespace tandem::tasks
