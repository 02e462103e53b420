// Finding ROS packages, and the files that a robot's description names.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace tandem::drafting {

namespace fs = std::filesystem;

class Packages {
 public:
  // Searches `given`, then around the robot's `file`, then the folders of ROS's variables.
  Packages(const fs::path& file, const std::vector<std::string>& given);

  // A package:// or file:// address, or a path from `folder`. Empty if there is no such file.
  fs::path find(const std::string& address, const fs::path& folder) const;
  // The folders that may be each package, the likeliest first.
  const std::map<std::string, std::vector<fs::path>>& folders() const { return folders_; }

 private:
  void add(const fs::path& folder, int depth);

  std::vector<fs::path> ancestors_;
  std::map<std::string, std::vector<fs::path>> folders_;
};

}  // namespace tandem::drafting
