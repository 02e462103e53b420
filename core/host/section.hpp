// One object of a Config, read with types and bounds by the host or, through table(), by a plugin.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "host/json.hpp"
#include "tandem/sdk/settings.hpp"

namespace tandem {

class Config;
using KeyPath = std::vector<std::string>;

class Section : public sdk::Settings {
 public:
  Section(Config& config, KeyPath path);
  Section(Section&&) noexcept;
  ~Section();

  // An absent section reads as an empty one.
  Section section(const std::string& key) const;
  // The value as it was written, or null.
  const Json* given(const std::string& key) const;
  bool has(const std::string& key) const { return given(key) != nullptr; }
  bool was_read(const std::string& key) const;
  // Each key that was read through this object, with its default, or with null if it is required.
  const Json& defaults() const;
  // For counts beyond the range of int. Exact up to 2^53.
  int64_t long_integer(const char* key, int64_t fallback, sdk::Bounds bounds) const;
  // An optional path, made absolute, that need not exist until it is used.
  std::string lazy_path(const char* key) const;
  // The file that `text`, one of the values at `key`, names.
  std::string existing_path(const char* key, const std::string& text) const;
  // Refuses a file whose "format" is newer than this release reads.
  void check_format(int newest) const;
  // Records a resolved value, such as the engine that "auto" chose, in place of what was read.
  void set_resolved(const std::string& key, const Json& value) const;

  // Rejects any key that was not read, naming the nearest that was, and any null that removes
  // nothing.
  void finish() const;

 private:
  class Reader;
  explicit Section(std::unique_ptr<Reader> reader);
  std::unique_ptr<Reader> reader_;
};

}  // namespace tandem
