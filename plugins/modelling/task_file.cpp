#include "task_file.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace tandem::modelling {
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

std::string save_scene(const Draft& draft, const std::string& file) {
  const std::filesystem::path scene = std::filesystem::path(file).replace_extension(".scene.xml");
  draft.spec.save(scene);
  return scene.filename();
}

void save_task(const Draft& draft, const Json& task, const std::string& path) {
  std::ofstream file(path);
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

}  // namespace tandem::modelling
