#include "task_file.hpp"

#include <algorithm>
#include <fstream>

namespace tandem::drafting {
namespace {

// Formats JSON, keeping an object or array on one line if it fits.
std::string format_json(const Json& value, const std::string& indent) {
  constexpr size_t kWidth = 80;
  if (!value.is_structured()) return value.dump();
  sdk::Texts parts;
  for (const auto& [key, part] : value.items()) {
    parts.push_back((value.is_object() ? Json(key).dump() + ": " : "") +
                    format_json(part, indent + "  "));
  }
  const std::string open(1, value.is_object() ? '{' : '[');
  const std::string close(1, value.is_object() ? '}' : ']');
  if (const std::string line = join_with_commas(parts); indent.size() + line.size() <= kWidth)
    return open + line + close;
  std::string text = open;
  for (const std::string& part : parts) {
    const bool fits =
        value.is_array() && text != open && text.size() - text.rfind('\n') + part.size() < kWidth;
    text.append(text == open ? "" : ",").append(fits ? " " : "\n  " + indent).append(part);
  }
  return text + "\n" + indent + close;
}

}  // namespace

double rounded(double value) {
  if (value == 0) return 0;
  const double scale = std::pow(10, 2 - std::floor(std::log10(std::abs(value))));
  return std::round(value * scale) / scale;
}

void add_delay(const Draft& draft, Json& action) {
  if (draft.lag_seconds > 0) action["delay_seconds"] = {0, rounded(draft.lag_seconds)};
}

// Converted meshes are named from the scene's own folder, so that the task can move with them.
std::string save_scene(const Draft& draft) {
  const fs::path file = fs::path(draft.file).replace_extension(".scene.xml");
  const pugi::xml_document scene = scene_document(draft);
  pugi::xml_node compiler = scene.child("mujoco").child("compiler");
  for (const pugi::xpath_node& asset :
       scene.select_nodes("//mesh[@file] | //hfield[@file] | //skin[@file]")) {
    const fs::path path =
        fs::path(compiler.attribute("meshdir").value()) / asset.node().attribute("file").value();
    const bool is_converted = path.parent_path() == mesh_folder(draft.file);
    set_attribute(asset.node(), "file",
                  is_converted ? path.lexically_relative(file.parent_path()) : path);
  }
  compiler.remove_attribute("meshdir");
  std::ofstream stream(file);
  stream.exceptions(std::ios::failbit | std::ios::badbit);
  stream << xml_text(scene) << std::flush;
  return file.filename();
}

void save_task(const Draft& draft, const Json& task) {
  std::ofstream file(draft.file);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  for (std::string note : draft.notes) {
    // A line break in a name would end the comment.
    std::replace_if(
        note.begin(), note.end(), [](char letter) { return letter == '\n' || letter == '\r'; },
        ' ');
    file << "// " << note << "\n";
  }
  file << format_json(task, "") << std::endl;
}

}  // namespace tandem::drafting
