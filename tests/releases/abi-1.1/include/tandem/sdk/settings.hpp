// Typed access to TandemSettings. Every getter throws an Error that names the file and the field.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "tandem/sdk/error.hpp"
#include "tandem/sdk/sized.hpp"

namespace tandem::sdk {

// In place of a fallback: the user must give the key.
inline constexpr std::nullopt_t kRequired = std::nullopt;

// Inclusive.
struct Bounds {
  double low = std::numeric_limits<double>::lowest();
  double high = std::numeric_limits<double>::max();
};
inline constexpr Bounds kNotNegative{0};
inline constexpr Bounds kPositive{1e-12};
inline constexpr Bounds kFraction{0, 1};

using Numbers = std::vector<double>;
using Texts = std::vector<std::string>;

// Owns strings, and exposes them as a TandemValue.
class TextList {
 public:
  explicit TextList(Texts texts = {}) : texts_(std::move(texts)) {
    for (const std::string& text : texts_) pointers_.push_back(text.c_str());
  }
  TextList(TextList&&) = default;
  TextList& operator=(TextList&&) = default;
  TandemValue value() const { return {pointers_.size(), nullptr, pointers_.data()}; }

 private:
  Texts texts_;
  std::vector<const char*> pointers_;
};

class Settings {
 public:
  explicit Settings(const TandemSettings* table) : table_(table) {}
  const TandemSettings* table() const { return table_; }

  bool flag(const char* key, bool fallback) const {
    return scalar(key, TANDEM_VALUE_FLAG, fallback ? 1 : 0, {}) != 0;
  }
  int integer(const char* key, std::optional<double> fallback, Bounds bounds) const {
    return static_cast<int>(scalar(key, TANDEM_VALUE_INTEGER, fallback, within_int(bounds)));
  }
  double number(const char* key, std::optional<double> fallback, Bounds bounds = {}) const {
    return scalar(key, TANDEM_VALUE_NUMBER, fallback, bounds);
  }
  std::vector<int> integers(const char* key, const std::optional<Numbers>& fallback,
                            Bounds bounds) const {
    const Numbers values = read_numbers(key, TANDEM_VALUE_INTEGER | TANDEM_VALUE_LIST, fallback, 0,
                                        within_int(bounds));
    return {values.begin(), values.end()};
  }
  // With a length, one bare number stands for that many.
  Numbers numbers(const char* key, const std::optional<Numbers>& fallback, size_t length = 0,
                  Bounds bounds = {}) const {
    return read_numbers(key, TANDEM_VALUE_NUMBER | TANDEM_VALUE_LIST, fallback, length, bounds);
  }
  // A number for each name: one for all, a list, or an object of patterns.
  Numbers numbers_for(const char* key, const Texts& names, const std::optional<Numbers>& fallback,
                      Bounds bounds = {}) const {
    const TextList list(names);
    const TandemValue given = list.value();
    return read_numbers(key, TANDEM_VALUE_NUMBER | TANDEM_VALUE_LIST, fallback, names.size(),
                        bounds, &given);
  }
  // [low, high], or one number for both.
  Bounds interval(const char* key, const std::optional<Numbers>& fallback,
                  Bounds bounds = {}) const {
    const Numbers ends = numbers(key, fallback, 2, bounds);
    if (ends[0] > ends[1]) reject(key, "the ends are reversed; write [low, high]");
    return {ends[0], ends[1]};
  }
  std::string text(const char* key, const std::optional<std::string>& fallback,
                   const Texts& choices = {}) const {
    return read_texts(key, TANDEM_VALUE_TEXT, listed(fallback), choices).front();
  }
  Texts texts(const char* key, const std::optional<Texts>& fallback) const {
    return read_texts(key, TANDEM_VALUE_TEXT | TANDEM_VALUE_LIST, fallback, {});
  }
  std::string path(const char* key, const std::optional<std::string>& fallback) const {
    return read_texts(key, TANDEM_VALUE_PATH, listed(fallback), {}).front();
  }
  Texts paths(const char* key, const std::optional<Texts>& fallback) const {
    return read_texts(key, TANDEM_VALUE_PATH | TANDEM_VALUE_LIST, fallback, {});
  }

  // The object under `key`. Needs ABI 1.1, as does `keys`.
  Settings section(const char* key) const {
    const TandemSettings* found = nullptr;
    call(since_1_1(upgrade(table_).section), table_->context, key, &found);
    return Settings(found);
  }
  // The keys that the user gave, in the order of the file.
  Texts keys() const {
    TandemValue found{};
    call(since_1_1(upgrade(table_).keys), table_->context, &found);
    return {found.texts, found.texts + found.count};
  }

  // Throws an error at `key`, or at the whole section if `key` is empty.
  [[noreturn]] void reject(const char* key, const std::string& problem) const {
    TandemError error{};
    const TandemStatus status = table_->reject(table_->context, key, problem.c_str(), &error);
    throw Error(status, error.message);
  }

  // For a setting that is valid, and unlikely to do what was meant. A 1.0 host shows nothing.
  void warn(const char* key, const std::string& problem) const {
    const TandemSettings table = upgrade(table_);
    if (table.warn != nullptr) table.warn(table.context, key, problem.c_str());
  }

 protected:
  template <class Function>
  Function since_1_1(Function function) const {
    if (function == nullptr) reject("", "needs ABI 1.1; upgrade Tandem");
    return function;
  }
  double scalar(const char* key, TandemValueType type, std::optional<double> fallback,
                Bounds bounds) const {
    return read_numbers(key, type, listed(fallback), 0, bounds).front();
  }

 private:
  template <class Value>
  static std::optional<std::vector<Value>> listed(const std::optional<Value>& value) {
    if (!value) return std::nullopt;
    return std::vector<Value>{*value};
  }
  static Bounds within_int(Bounds bounds) {
    return {std::max<double>(bounds.low, std::numeric_limits<int>::min()),
            std::min<double>(bounds.high, std::numeric_limits<int>::max())};
  }

  Numbers read_numbers(const char* key, TandemValueType type,
                       const std::optional<Numbers>& fallback, size_t length, Bounds bounds,
                       const TandemValue* names = nullptr) const {
    TandemValue given{};
    if (fallback) given = {fallback->size(), fallback->data(), nullptr};
    const TandemSetting setting{
        sizeof(setting), key,     type, fallback ? &given : nullptr, bounds.low, bounds.high,
        length,          nullptr, names};
    TandemValue value{};
    call(table_->read, table_->context, &setting, &value);
    return {value.numbers, value.numbers + value.count};
  }

  Texts read_texts(const char* key, TandemValueType type, const std::optional<Texts>& fallback,
                   const Texts& choices) const {
    const TextList given_list(fallback.value_or(Texts{}));
    const TextList choice_list(choices);
    const TandemValue given = given_list.value();
    const TandemValue valid = choice_list.value();
    auto setting = sized<TandemSetting>();
    setting.key = key;
    setting.type = type;
    setting.fallback = fallback ? &given : nullptr;
    setting.choices = choices.empty() ? nullptr : &valid;
    TandemValue value{};
    call(table_->read, table_->context, &setting, &value);
    return {value.texts, value.texts + value.count};
  }

  const TandemSettings* table_;
};

}  // namespace tandem::sdk
