// A model with some of its geoms changed, or with more.
#include <map>

#include "spec.hpp"
#include "tandem/sdk/names.hpp"
#include "tandem/sdk/settings.hpp"
#include "writers.hpp"

namespace tandem::modelling {
namespace {

struct Primitive {
  mjtGeom type;
  size_t sizes;
};

const std::map<std::string, Primitive> kPrimitives{{"box", {mjGEOM_BOX, 3}},
                                                   {"capsule", {mjGEOM_CAPSULE, 2}},
                                                   {"cylinder", {mjGEOM_CYLINDER, 2}},
                                                   {"ellipsoid", {mjGEOM_ELLIPSOID, 3}},
                                                   {"sphere", {mjGEOM_SPHERE, 1}}};

void reshape(const sdk::Settings& changes, mjsGeom& geom) {
  std::string own;
  for (const auto& [name, primitive] : kPrimitives) {
    if (primitive.type == geom.type) own = name;
  }
  const std::string type = changes.text("type", "");
  const sdk::Numbers size = changes.numbers("size", sdk::Numbers{}, 0, sdk::kPositive);
  if (type.empty() && size.empty()) return;
  const auto found = kPrimitives.find(type.empty() ? own : type);
  if (found == kPrimitives.end()) {
    changes.reject("type", "give one of box, capsule, cylinder, ellipsoid and sphere");
  }
  if (size.size() != found->second.sizes) {
    changes.reject("size", "give a list of " + std::to_string(found->second.sizes) + " for a " +
                               found->first + ", as in MJCF");
  }
  // "fromto" would override the size, so the pose that it gives takes its place.
  if (!std::isnan(geom.fromto[0])) {
    for (int i = 0; i < 3; ++i) {
      geom.pos[i] = (geom.fromto[i] + geom.fromto[3 + i]) / 2;
      geom.alt.zaxis[i] = geom.fromto[i] - geom.fromto[3 + i];
    }
    geom.alt.type = mjORIENTATION_ZAXIS;
    geom.fromto[0] = NAN;
  }
  mjs_setString(geom.meshname, "");
  geom.type = found->second.type;
  std::copy(size.begin(), size.end(), geom.size);
}

void change_contacts(const sdk::Settings& changes, mjsGeom& geom) {
  const auto change = [&](const char* key, int& bits) {
    if (const int given = changes.integer(key, -1, {-1}); given >= 0) bits = given;
  };
  change("contype", geom.contype);
  change("conaffinity", geom.conaffinity);
}

void change_geoms(const mujoco::Spec& spec, const std::string& pattern,
                  const sdk::Settings& changes) {
  if (changes.keys().empty()) changes.reject("", R"(changes nothing; give a "size", say)");
  sdk::Texts others;
  const std::vector<mjsElement*> all = spec.all(mjOBJ_GEOM);
  for (mjsElement* element : all) {
    const std::string name = mjs_getString(mjs_getName(element));
    if (!sdk::matches(pattern, name)) {
      others.push_back(name);
      continue;
    }
    reshape(changes, *mjs_asGeom(element));
    change_contacts(changes, *mjs_asGeom(element));
  }
  if (others.size() == all.size()) changes.reject("", sdk::unknown_name("geom", pattern, others));
}

// A body with one geom, and with a free joint if it has a mass. All three get its name.
void add_body(const mujoco::Spec& spec, const std::string& name, const sdk::Settings& settings) {
  for (const mjtObj type : {mjOBJ_BODY, mjOBJ_GEOM, mjOBJ_JOINT}) {
    if (mjs_findElement(spec.get(), type, name.c_str()) == nullptr) continue;
    settings.reject("", "the model has this name already; choose another");
  }
  mjsBody* body = mjs_addBody(mjs_findBody(spec.get(), "world"), nullptr);
  const sdk::Numbers position = settings.numbers("position", sdk::kRequired, 3);
  std::copy(position.begin(), position.end(), body->pos);
  mjsGeom* geom = mjs_addGeom(body, nullptr);
  mjs_setName(body->element, name.c_str());
  mjs_setName(geom->element, name.c_str());
  geom->type = mjGEOM_BOX;
  geom->contype = geom->conaffinity = 1;
  settings.numbers("size", sdk::kRequired);
  reshape(settings, *geom);
  change_contacts(settings, *geom);
  const double mass = settings.number("mass", 0, sdk::kNotNegative);
  if (mass == 0) return;
  geom->mass = mass;
  mjs_setName(mjs_addFreeJoint(body)->element, name.c_str());
}

}  // namespace

void write_edited(const TandemWriteArgs& args) {
  const mujoco::Spec spec(args.model);
  const sdk::Settings settings(args.settings);
  const sdk::Settings geoms = settings.section("geoms");
  const sdk::Settings added = settings.section("add");
  if (geoms.keys().empty() && added.keys().empty()) {
    settings.reject("", R"(changes nothing; give it "geoms" or "add")");
  }
  for (const std::string& name : geoms.keys())
    change_geoms(spec, name, geoms.section(name.c_str()));
  for (const std::string& name : added.keys()) add_body(spec, name, added.section(name.c_str()));
  spec.save(args.output);
}

}  // namespace tandem::modelling
