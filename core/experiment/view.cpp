#include "experiment/view.hpp"

#include <span>

namespace tandem {
namespace {

struct CameraImage {
  std::vector<uint8_t> pixels{};
  int rows = 0, columns = 0;
};

// The newest frame of the actor's first camera, from white for its least value to dark grey.
CameraImage camera_image(const Task& task, const float* observation) {
  for (const auto& [term, column] : task.actor().layout) {
    if (!term->published.contains("pixels") || term->info.shape[2] == 0) continue;
    CameraImage image{{}, term->info.shape[1], term->info.shape[2]};
    const float* end = observation + column + term->width();
    const std::span frame(end - ptrdiff_t{image.rows} * image.columns, end);
    const auto [least, most] = std::minmax_element(frame.begin(), frame.end());
    for (const float value : frame) {
      const float share = *most > *least ? (value - *least) / (*most - *least) : 0;
      image.pixels.push_back(static_cast<uint8_t>(255 - 225 * share));
    }
    return image;
  }
  return {};
}

}  // namespace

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
  const CameraImage image = camera_image(task_, envs.observations()[env]);
  const TandemScene scene{.struct_size = sizeof(scene),
                          .qpos = row(physics.qpos, env),
                          .caption = caption.c_str(),
                          .parameter_count = physics.parameters.width,
                          .parameters = task_.layout.parameters.data(),
                          .parameter_values = row(physics.parameters, env),
                          .image = image.pixels.empty() ? nullptr : image.pixels.data(),
                          .image_rows = image.rows,
                          .image_columns = image.columns};
  TandemKeys keys = nullptr;
  sdk::call(api_.show, handle_.get(), &scene, &keys);
  return keys;
}

}  // namespace tandem
