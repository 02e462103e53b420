#include "import/packages.hpp"

#include <algorithm>
#include <cstdlib>
#include <pugixml.hpp>
#include <sstream>

namespace tandem::drafting {
namespace {

constexpr int kWorkspaceDepth = 4;

std::vector<fs::path> folders_in_variable(const char* name) {
  const char* value = std::getenv(name);
  std::istringstream parts(value != nullptr ? value : "");
  std::vector<fs::path> folders;
  for (std::string part; std::getline(parts, part, ':');) {
    if (!part.empty()) folders.emplace_back(part);
  }
  return folders;
}

}  // namespace

Packages::Packages(const fs::path& file, const std::vector<std::string>& given) {
  for (const std::string& folder : given) add(folder, kWorkspaceDepth);
  for (fs::path folder = file; folder != folder.root_path();) {
    ancestors_.push_back(folder = folder.parent_path());
    add(folder, 0);
  }
  for (const fs::path& folder : ancestors_) add(folder, 1);
  for (const fs::path& folder : folders_in_variable("ROS_PACKAGE_PATH"))
    add(folder, kWorkspaceDepth);
  for (const char* name : {"AMENT_PREFIX_PATH", "COLCON_PREFIX_PATH", "CMAKE_PREFIX_PATH"}) {
    for (const fs::path& prefix : folders_in_variable(name)) add(prefix / "share", 1);
  }
}

// A folder goes by its own name, and by the one in its package.xml.
void Packages::add(const fs::path& folder, int depth) {
  const fs::path own = (fs::absolute(folder) / "").lexically_normal().parent_path();
  folders_[own.filename()].push_back(own);
  if (pugi::xml_document manifest; manifest.load_file((own / "package.xml").c_str())) {
    folders_[manifest.child("package").child_value("name")].push_back(own);
  }
  if (depth == 0) return;
  std::error_code unreadable;
  std::vector<fs::path> children;
  for (const fs::directory_entry& entry : fs::directory_iterator(own, unreadable)) {
    if (entry.is_directory(unreadable) && !entry.path().filename().string().starts_with('.')) {
      children.push_back(entry.path());
    }
  }
  std::sort(children.begin(), children.end());
  for (const fs::path& child : children) add(child, depth - 1);
}

fs::path Packages::find(const std::string& address, const fs::path& folder) const {
  std::string text = address;
  std::replace(text.begin(), text.end(), '\\', '/');
  const size_t scheme = text.find("://");
  fs::path path = scheme == std::string::npos ? text : text.substr(scheme + 3);
  std::vector<fs::path> candidates;
  if (scheme == std::string::npos || text.starts_with("file://")) {
    candidates.push_back(folder / path);
  } else if (path = path.relative_path(); !path.empty()) {
    const fs::path package = *path.begin();
    path = path.lexically_relative(package);
    if (const auto found = folders_.find(package); found != folders_.end()) {
      for (const fs::path& one : found->second) candidates.push_back(one / path);
    }
  }
  // The package may have been renamed, as a downloaded one is, or its meshes gathered in `folder`.
  for (const fs::path& ancestor : ancestors_) candidates.push_back(ancestor / path);
  candidates.push_back(folder / path.filename());
  std::error_code unreadable;
  for (const fs::path& candidate : candidates) {
    if (fs::is_regular_file(candidate, unreadable)) return candidate.lexically_normal();
  }
  return {};
}

}  // namespace tandem::drafting
