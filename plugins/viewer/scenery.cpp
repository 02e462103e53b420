#include "scenery.hpp"

#include <algorithm>
#include <array>

namespace tandem::viewer {
namespace {

constexpr const char* kGround = "tandem_viewer_ground";
using Colour = std::array<double, 3>;

mjsTexture* add_texture(mjSpec* spec, const char* name, mjtTexture type, mjtBuiltin pattern,
                        Colour first, Colour second) {
  mjsTexture* texture = mjs_addTexture(spec, nullptr);
  mjs_setName(texture->element, name);
  texture->type = type;
  texture->builtin = pattern;
  texture->width = texture->height = 128;
  std::copy(first.begin(), first.end(), texture->rgb1);
  std::copy(second.begin(), second.end(), texture->rgb2);
  return texture;
}

void add_sky(const mujoco::Spec& spec) {
  for (mjsElement* texture : spec.all(mjOBJ_TEXTURE)) {
    if (mjs_asTexture(texture)->type == mjTEXTURE_SKYBOX) return;
  }
  add_texture(spec.get(), "tandem_viewer_sky", mjTEXTURE_SKYBOX, mjBUILTIN_GRADIENT,
              {0.3, 0.5, 0.8}, {0.95, 0.97, 1});
}

void chequer_planes(const mujoco::Spec& spec) {
  add_texture(spec.get(), kGround, mjTEXTURE_2D, mjBUILTIN_CHECKER, {0.3, 0.36, 0.42},
              {0.38, 0.44, 0.5});
  mjsMaterial* material = mjs_addMaterial(spec.get(), nullptr);
  mjs_setName(material->element, kGround);
  mjs_setInStringVec(material->textures, mjTEXROLE_RGB, kGround);
  material->texuniform = 1;
  material->texrepeat[0] = material->texrepeat[1] = 2;  // squares of 0.5 m
  for (mjsElement* element : spec.all(mjOBJ_GEOM)) {
    mjsGeom* geom = mjs_asGeom(element);
    if (geom->type != mjGEOM_PLANE || *mjs_getString(geom->material) != 0) continue;
    mjs_setString(geom->material, kGround);
    std::fill_n(geom->rgba, 3, 0.5F);  // the default, which leaves the colour to the material
  }
}

void add_sun(const mujoco::Spec& spec) {
  const std::vector<mjsElement*> others = spec.all(mjOBJ_LIGHT);
  for (mjsElement* light : others) mjs_asLight(light)->active = 0;
  mjsBody* holder = mjs_addBody(mjs_findBody(spec.get(), "world"), nullptr);
  mjsLight* sun = mjs_addLight(holder, nullptr);
  sun->type = mjLIGHT_DIRECTIONAL;
  std::copy_n(Colour{-0.25, 0.15, -1}.begin(), 3, sun->dir);
  std::fill_n(sun->diffuse, 3, 0.55F);
  std::fill_n(sun->specular, 3, 0.1F);
  auto& headlight = spec.get()->visual.headlight;
  headlight.active = 1;
  std::fill_n(headlight.ambient, 3, 0.3F);
  std::fill_n(headlight.diffuse, 3, 0.35F);
  std::fill_n(headlight.specular, 3, 0.0F);
}

}  // namespace

mujoco::ModelPointer compile_with_scenery(const std::string& file) {
  const mujoco::Spec spec(file);
  add_sky(spec);
  chequer_planes(spec);
  add_sun(spec);
  return spec.compile();
}

}  // namespace tandem::viewer
