#include "env/scene.hpp"

namespace tandem {

void write_from_model(const Provider& writer, const Section& settings, const std::string& model,
                      const fs::path& output) {
  const TandemWriteArgs args{sizeof(args), model.c_str(), output.c_str(), settings.table()};
  sdk::call(load_writer(writer).write, &args);
  settings.finish();
}

Scene::Scene(const Catalog& catalog, const Section& scene, const std::string& model)
    : path_(model) {
  if (scene.keys().empty()) return;
  path_ = folder_.emplace().path() / fs::path(model).filename().replace_extension(".xml");
  write_from_model(catalog.select("scene", scene.text("plugin", sdk::kRequired), scene, "plugin"),
                   scene, model, path_);
}

}  // namespace tandem
