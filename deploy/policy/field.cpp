#include "policy/field.hpp"

#include <fmt/core.h>

#include <fstream>
#include <nlohmann/json.hpp>

namespace deploy {

Field Field::read(const std::filesystem::path& file) {
  Field root;
  root.file_ = file.string();
  std::ifstream stream(file);
  if (!stream) root.reject("cannot be read; give an export's folder, such as RUN/export");
  try {
    root.value_ = std::make_shared<nlohmann::json>(nlohmann::json::parse(stream));
  } catch (const std::exception& error) {
    root.reject(fmt::format("is not JSON ({}); export the policy again", error.what()));
  }
  return root;
}

bool Field::has(const std::string& key) const { return value_->contains(key); }
bool Field::is_list() const { return value_->is_array(); }
bool Field::is_null() const { return value_->is_null(); }

Field Field::operator[](const std::string& key) const {
  const std::string step = (path_.empty() ? "" : ".") + key;
  if (!has(key)) child(*value_, step).reject("is missing; export the policy again");
  return child(value_->at(key), step);
}

std::vector<Field> Field::items() const {
  expect(is_list(), "a list");
  std::vector<Field> items;
  for (const nlohmann::json& item : *value_)
    items.push_back(child(item, fmt::format("[{}]", items.size())));
  return items;
}

std::vector<Field> Field::items(size_t count) const {
  expect(is_list() && value_->size() == count, fmt::format("a list of {}", count));
  return items();
}

double Field::number() const {
  // The networks and the motors take 32-bit floats.
  expect(value_->is_number() && std::isfinite(value_->get<float>()), "a finite number");
  return value_->get<double>();
}

size_t Field::count() const {
  expect(value_->is_number_unsigned() && number() >= 1 && number() <= 1e6,
         "a whole number from 1 to 1000000");
  return value_->get<size_t>();
}

std::string Field::text() const {
  expect(value_->is_string(), "a string");
  return value_->get<std::string>();
}

Numbers Field::numbers() const { return numbers(items().size()); }

Numbers Field::numbers(size_t count) const {
  Numbers numbers;
  for (const Field& item : items(count)) numbers.push_back(item.number());
  return numbers;
}

void Field::reject(const std::string& problem) const { throw BadInput(place() + " " + problem); }

Field Field::child(const nlohmann::json& value, const std::string& step) const {
  Field field = *this;
  field.value_ = {value_, &value};
  field.path_ += step;
  return field;
}

void Field::expect(bool holds, const std::string& expected) const {
  if (!holds) reject("must be " + expected + "; export the policy again");
}

}  // namespace deploy
