#include "experiment/view.hpp"

namespace tandem {

View::View(const Catalog& catalog, const Section& settings, const Task& task, Target target,
           const std::string& video)
    : task_(task),
      api_(load_viewer(
          catalog.select("viewer", settings.text("plugin", "opengl"), settings, "plugin"))) {
  if (target == Target::kPixels && api_.pixels == nullptr) {
    settings.reject("plugin", "cannot draw offscreen; choose another");
  }
  const TandemViewArgs args{.struct_size = sizeof(args),
                            .model = task.variants.first().model->path().c_str(),
                            .video = target == Target::kVideo ? video.c_str() : nullptr,
                            .frames_per_second = 1 / task.control_dt,
                            .followed_body = task.robot.view().base_body,
                            .settings = settings.table(),
                            .offscreen = target == Target::kPixels ? 1 : 0};
  handle_ = create(api_.close, api_.open, &args);
  settings.finish();
}

TandemKeys View::show(const VectorEnv& envs, int env, const std::string& caption) const {
  const TandemPhysicsArrays& physics = envs.physics();
  const TandemScene scene{.struct_size = sizeof(scene),
                          .qpos = row(physics.qpos, env),
                          .caption = caption.c_str(),
                          .parameter_count = physics.parameters.width,
                          .parameters = task_.layout.parameters.data(),
                          .parameter_values = row(physics.parameters, env)};
  TandemKeys keys = nullptr;
  sdk::call(api_.show, handle_.get(), &scene, &keys);
  return keys;
}

}  // namespace tandem
