// The viewer "web".
#include "adapter.hpp"

struct TandemView {
  std::shared_ptr<pybind11::object> python;
  std::string address;
};

namespace tandem::python {
namespace {

template <class Element>
py::object values_of(const Element* data, ptrdiff_t count) {
  return rows_of(data, {0, 1, 0}, count)[py::int_(0)];
}

py::object scene_object(const py::object& type, const TandemScene& scene) {
  py::list poses;
  for (int i = 0; i < scene.parameter_count; ++i) {
    const TandemParameter parameter = scene.parameters[i];
    if (parameter.field != TANDEM_FIELD_BODY_POSE) continue;
    poses.append(py::make_tuple(parameter.object, parameter.component, scene.parameter_values[i]));
  }
  return type(values_of(scene.qpos, scene.qpos_width), poses,
              rows_of(reinterpret_cast<const double*>(scene.arrows), {0, scene.arrow_count, 0},
                      sizeof(TandemArrow) / sizeof(double)),
              values_of(scene.commands, scene.command_width),
              values_of(scene.rewards, scene.reward_count),
              view(scene.image, "uint8", size_t{1} * scene.image_rows * scene.image_columns)
                  .attr("reshape")(scene.image_rows, scene.image_columns));
}

TandemStatus open_view(const TandemViewArgs* given, TandemView** view, TandemError* error) {
  return sdk::guard(error, [&] {
    const TandemViewArgs args = sdk::upgrade(given);
    if (args.video != nullptr || args.offscreen != 0 || args.layout == nullptr) {
      throw sdk::Error(TANDEM_UNSUPPORTED, "the viewer \"web\" draws only in a browser");
    }
    const sdk::Settings settings(args.settings);
    const std::string host = settings.text("host", "127.0.0.1");
    const int port = settings.integer("port", 8080, {0, 65535});
    start_interpreter();
    with_gil([&] {
      const py::object viewer = adapter("web_viewer").attr("Viewer")(args.layout, host, port);
      *view = new TandemView{share(viewer), py::str(viewer.attr("address"))};
    });
  });
}

TandemStatus show(TandemView* view, const TandemScene* first, TandemKeys* keys,
                  TandemError* error) {
  return sdk::guard(error, [&] {
    with_gil([&] {
      const py::object type = adapter("web_viewer").attr("Scene");
      py::list scenes;
      for (const TandemScene* scene = first; scene != nullptr; scene = scene->next) {
        scenes.append(scene_object(type, *scene));
      }
      *keys = view->python->attr("show")(scenes, first->caption).cast<bool>() ? "r" : "";
    });
  });
}

TandemStatus steer(TandemView* view, TandemSteering* steering, TandemError* error) {
  return sdk::guard(error, [&] {
    with_gil([&] {
      view->python->attr("panel").attr("steer")(
          values_of(steering->commands, steering->command_width), values_of(&steering->push[0], 3));
    });
  });
}

TandemStatus finish(TandemView* view, TandemError* error) {
  return sdk::guard(error, [&] { with_gil([&] { view->python->attr("server").attr("stop")(); }); });
}

}  // namespace

const TandemViewerApi kViewerApi{sizeof(kViewerApi),
                                 open_view,
                                 [](TandemView* view) { delete view; },
                                 show,
                                 finish,
                                 nullptr,
                                 steer,
                                 [](const TandemView* view) { return view->address.c_str(); }};

}  // namespace tandem::python
