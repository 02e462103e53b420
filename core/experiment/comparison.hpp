// Runs side by side: the settings that differ, and the spread of their scores over seeds.
#pragma once

#include <set>

#include "host/files.hpp"
#include "host/json.hpp"

namespace tandem {

class Comparison {
 public:
  using Rows = std::vector<std::vector<std::string>>;  // the first is the header

  // `run` is a run, a checkpoint or an export, and `scores` are its evaluation's.
  void add(const fs::path& run, const Json& scores);

  // For each run: "run", its scores, "seed", "group", and the "settings" that differ.
  Json as_json() const;
  // A row for each group, whose runs differ in their seeds alone.
  Rows score_table() const;
  // A row for each setting that differs, and a column for each group.
  Rows settings_table() const;
  // Whether they are too many to name the groups by.
  bool has_many_differences() const { return differences_.size() > 3; }
  std::string as_html() const;

 private:
  using Settings = std::map<std::string, Json>;  // by dotted field
  struct Run {
    fs::path path, metrics;
    Json scores, seed;
    int group;
  };

  Json setting(int group, const std::string& field) const;
  std::string group_name(int group) const;
  std::vector<std::string> score_keys() const;

  std::vector<Run> runs_;
  std::vector<Settings> groups_;
  std::set<std::string> differences_;  // the fields in which any two groups differ
};

}  // namespace tandem
