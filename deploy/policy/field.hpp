// A value in a JSON file. Every error names the file and the field.
#pragma once

#include <filesystem>
#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "common.hpp"

namespace deploy {

class Field {
 public:
  static Field read(const std::filesystem::path& file);

  bool has(const std::string& key) const;
  bool is_list() const;
  bool is_null() const;

  // These throw BadInput if the value is absent or of another type.
  Field operator[](const std::string& key) const;
  std::vector<Field> items() const;
  std::vector<Field> items(size_t count) const;
  double number() const;
  size_t count() const;  // a whole number above 0
  std::string text() const;
  Numbers numbers() const;
  Numbers numbers(size_t count) const;

  std::string place() const { return file_ + (path_.empty() ? "" : ": " + path_); }
  [[noreturn]] void reject(const std::string& problem) const;

 private:
  Field child(const nlohmann::json& value, const std::string& step) const;
  void expect(bool holds, const std::string& expected) const;

  std::shared_ptr<const nlohmann::json> value_;
  std::string file_, path_;
};

}  // namespace deploy
