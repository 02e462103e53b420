// A model with some of its geoms changed.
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

}  // namespace

void write_edited(const TandemWriteArgs& args) {
  const mujoco::Spec spec(args.model);
  const sdk::Settings geoms = sdk::Settings(args.settings).section("geoms");
  if (geoms.keys().empty()) geoms.reject("", "is empty; name a geom to change");
  for (const std::string& pattern : geoms.keys()) {
    const sdk::Settings changes = geoms.section(pattern.c_str());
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
  spec.save(args.output);
}

}  // namespace tandem::modelling
