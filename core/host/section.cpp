#include "host/section.hpp"

#include <cmath>
#include <list>

#include "host/config.hpp"
#include "host/error.hpp"
#include "host/files.hpp"
#include "host/names.hpp"

namespace tandem {
namespace {

std::string format_value(const Json& value) { return fmt::format("{:.60}", one_line(value)); }

std::string format_bounds(const TandemSetting& setting) {
  const sdk::Bounds none;
  if (setting.maximum < none.high) {
    return fmt::format(" from {} to {}", setting.minimum, setting.maximum);
  }
  return setting.minimum > none.low ? fmt::format(" of at least {}", setting.minimum) : "";
}

// As in "an integer from 1 to 8".
std::string expectation(const TandemSetting& setting) {
  switch (setting.type & ~TANDEM_VALUE_LIST) {
    case TANDEM_VALUE_FLAG:
      return "true or false";
    case TANDEM_VALUE_INTEGER:
      return "an integer" + format_bounds(setting);
    case TANDEM_VALUE_NUMBER:
      return "a number" + format_bounds(setting);
    default:
      return "text in double quotes";
  }
}

// One number stands for a list that it would fill.
Json default_of(const TandemSetting& setting) {
  if (setting.fallback == nullptr) return nullptr;
  Json value = to_json(setting.type, *setting.fallback);
  const bool is_filled = setting.length > 0 && value.is_array() && !value.empty() &&
                         std::count(value.begin(), value.end(), value[0]) == std::ssize(value);
  return is_filled ? Json(value[0]) : value;
}

bool fits(const TandemSetting& setting, const Json& item) {
  const TandemValueType type = setting.type & ~TANDEM_VALUE_LIST;
  if (type == TANDEM_VALUE_FLAG) return item.is_boolean();
  if (type >= TANDEM_VALUE_TEXT) return item.is_string();
  if (!item.is_number()) return false;
  const auto number = item.get<double>();
  return number >= setting.minimum && number <= setting.maximum &&
         (type == TANDEM_VALUE_NUMBER || number == std::floor(number));
}

}  // namespace

class Section::Reader {
 public:
  Reader(Config& config, KeyPath path) : config(config), path(std::move(path)) {
    const Json* given = config.find(this->path);
    if (given != nullptr && !given->is_object()) {
      throw problem("", fmt::format("expected an object {{...}}, found {}", format_value(*given)));
    }
    Json& recorded = config.record(this->path);
    if (recorded.is_null()) recorded = Json::object();
  }

  KeyPath at(const std::string& key) const {
    KeyPath longer = path;
    if (!key.empty()) longer.push_back(key);
    return longer;
  }

  Error problem(const std::string& key, const std::string& text) const {
    return bad_input("{}: {}", config.locate(at(key)), text);
  }

  fs::path existing_path(const std::string& key, const std::string& text) const {
    const fs::path file = config.resolve_path(at(key), text);
    std::error_code error;
    fs::path existing = fs::canonical(file, error);
    if (error) {
      throw problem(key,
                    fmt::format("cannot find {}: {}. A path in a file is relative to that file",
                                file.string(), error.message()));
    }
    return existing;
  }

  std::vector<std::string> given_keys() const {
    std::vector<std::string> keys;
    if (const Json* given = config.find(path)) {
      for (const auto& item : given->items()) keys.push_back(item.key());
    }
    return keys;
  }

  Config& config;
  const KeyPath path;
  const TandemSettings table{
      sizeof(table),
      this,
      [](void* self, const TandemSetting* setting, TandemValue* value, TandemError* error) {
        return sdk::guard(
            error, [&] { *value = static_cast<Reader*>(self)->read(sdk::upgrade(setting)); });
      },
      [](void* self, const char* key, const char* text, TandemError* error) {
        return sdk::guard(error, [&] { throw static_cast<Reader*>(self)->problem(key, text); });
      },
      [](void* self, const char* key, const char* text) {
        tandem::warn(static_cast<Reader*>(self)->problem(key, text).what());
      },
      [](void* self, const char* key, const TandemSettings** section, TandemError* error) {
        return sdk::guard(error, [&] { *section = static_cast<Reader*>(self)->lend_section(key); });
      },
      [](void* self, TandemValue* keys, TandemError* error) {
        Reader& reader = *static_cast<Reader*>(self);
        return sdk::guard(
            error, [&] { *keys = reader.lent_texts_.emplace_back(reader.given_keys()).value(); });
      }};
  std::list<Section> lent_sections;
  Json defaults = Json::object();

 private:
  const TandemSettings* lend_section(const std::string& key) {
    if (key.empty()) throw problem("", "has an empty key; name it");
    defaults[key] = Json::object();
    return lent_sections.emplace_back(config, at(key)).table();
  }

  TandemValue read(const TandemSetting& setting) {
    const Json* given = config.find(at(setting.key));
    defaults.emplace(setting.key, default_of(setting));
    if (given == nullptr && setting.fallback == nullptr) throw missing(setting);
    const bool by_name = given != nullptr && given->is_object() && setting.names != nullptr;
    Json items = by_name
                     ? match_patterns(setting, *given)
                     : as_list(setting, given ? *given : to_json(setting.type, *setting.fallback));

    sdk::Numbers& numbers = lent_numbers_.emplace_back();
    sdk::Texts texts;
    for (Json& item : items) {
      if (!fits(setting, item)) {
        throw problem(setting.key, fmt::format("expected {}, found {}", expectation(setting),
                                               format_value(item)));
      }
      if (item.is_string()) {
        texts.push_back(read_text(setting, item.get_ref<std::string&>()));
      } else {
        numbers.push_back(item.is_boolean() ? item.get<bool>() : item.get<double>());
      }
    }
    Json& recorded = config.record(at(setting.key));
    recorded = by_name                                   ? Json::object()
               : (setting.type & TANDEM_VALUE_LIST) != 0 ? items
                                                         : items[0];
    // Values that were given by name stay with their names, if a later flag reorders those.
    for (size_t i = 0; by_name && i < items.size(); ++i)
      recorded[setting.names->texts[i]] = items[i];
    return {items.size(), numbers.data(), lent_texts_.emplace_back(std::move(texts)).value().texts};
  }

  Json as_list(const TandemSetting& setting, const Json& value) const {
    if ((setting.type & TANDEM_VALUE_LIST) == 0 || !value.is_array()) {
      return Json::array_t(std::max<size_t>(setting.length, 1), value);
    }
    if (setting.length != 0 && value.size() != setting.length) {
      throw problem(setting.key, fmt::format("expected a list of {} values, or one value, found {}",
                                             setting.length, value.size()));
    }
    return value;
  }

  // Within a layer the first match wins. A name with none takes the value of the layers below.
  Json match_patterns(const TandemSetting& setting, const Json& merged) const {
    const sdk::Texts names(setting.names->texts, setting.names->texts + setting.names->count);
    std::vector<const Json*> layers = config.layered(at(setting.key));
    const Json fallback = setting.fallback ? to_json(setting.type, *setting.fallback) : Json();
    layers.push_back(&fallback);
    Json items = Json::array_t(names.size());
    for (const Json* layer : layers) {
      if (!layer->is_object()) {
        const Json rest = as_list(setting, *layer);
        for (size_t i = 0; i < names.size(); ++i) {
          if (items[i].is_null()) items[i] = rest[i];
          if (!items[i].is_null()) continue;
          throw problem(setting.key, fmt::format(R"(no pattern matches "{}"; add "*")", names[i]));
        }
        break;
      }
      std::vector<bool> is_matched(names.size());
      for (const auto& [pattern, value] : layer->items()) {
        if (!merged.contains(pattern) || value.is_null()) continue;
        for (const size_t i : first_matches(setting, pattern, names, is_matched)) {
          if (items[i].is_null()) items[i] = value;
        }
      }
    }
    return items;
  }

  // The names that the pattern matches, and that `is_matched` did not hold yet.
  std::vector<size_t> first_matches(const TandemSetting& setting, const std::string& pattern,
                                    const sdk::Texts& names, std::vector<bool>& is_matched) const {
    std::vector<size_t> found;
    bool matches_any = false;
    for (size_t i = 0; i < names.size(); ++i) {
      if (!sdk::matches(pattern, names[i])) continue;
      matches_any = true;
      if (!is_matched[i]) found.push_back(i);
      is_matched[i] = true;
    }
    if (!matches_any) {
      throw problem(setting.key, fmt::format("\"{:.80}\" matches none of its joints; {}", pattern,
                                             suggest(pattern, names)));
    }
    if (found.empty()) {
      const std::string text = fmt::format(
          "\"{}\" has no effect, since earlier patterns take all its matches; put it first",
          pattern);
      tandem::warn(problem(setting.key, text).what());
    }
    return found;
  }

  // Returns what the caller gets, and leaves in `text` what the manifest records.
  std::string read_text(const TandemSetting& setting, std::string& text) const {
    if (setting.choices != nullptr) {
      const sdk::Texts choices(setting.choices->texts,
                               setting.choices->texts + setting.choices->count);
      for (const std::string& choice : choices) {
        if (equal_ignoring_case(choice, text)) return text = choice;
      }
      throw problem(setting.key, unknown_name("choice", text, choices));
    }
    if ((setting.type & ~TANDEM_VALUE_LIST) != TANDEM_VALUE_PATH || text.empty()) return text;

    const fs::path existing = existing_path(setting.key, text);
    // A plugin's files move with the installation, so their paths stay symbolic.
    if (!text.starts_with(kPluginScheme) && !config.has_copy(at(setting.key), text))
      text = existing;
    config.add_named_file({at(setting.key), text, existing});
    return existing;
  }

  // A required key is most often absent because it is misspelt.
  Error missing(const TandemSetting& setting) const {
    for (const std::string& key : given_keys()) {
      if (!config.record(path).contains(key) && edit_distance(key, setting.key) <= 2) {
        return problem(key, unknown_name("key", key, {setting.key}));
      }
    }
    const char* list = (setting.type & TANDEM_VALUE_LIST) != 0 ? "a list, each item " : "";
    return problem(setting.key, fmt::format("missing; give {}{}", list, expectation(setting)));
  }

  std::list<sdk::Numbers> lent_numbers_;
  std::list<sdk::TextList> lent_texts_;
};

Section::Section(Config& config, KeyPath path)
    : Section(std::make_unique<Reader>(config, std::move(path))) {}
Section::Section(std::unique_ptr<Reader> reader)
    : Settings(&reader->table), reader_(std::move(reader)) {}
Section::Section(Section&&) noexcept = default;
Section::~Section() = default;

Section Section::section(const std::string& key) const {
  if (key.empty()) reject("", "has an empty key; name it");
  return {reader_->config, reader_->at(key)};
}

const Json* Section::given(const std::string& key) const {
  return reader_->config.find(reader_->at(key));
}

const Json& Section::defaults() const { return reader_->defaults; }

bool Section::was_read(const std::string& key) const {
  return reader_->config.record(reader_->path).contains(key);
}

int64_t Section::long_integer(const char* key, int64_t fallback, sdk::Bounds bounds) const {
  bounds.high = std::min(bounds.high, 0x1p53 - 1);
  return static_cast<int64_t>(
      scalar(key, TANDEM_VALUE_INTEGER, static_cast<double>(fallback), bounds));
}

std::string Section::lazy_path(const char* key) const {
  const std::string given = text(key, "");
  if (given.empty()) return "";
  std::string path = reader_->config.resolve_path(reader_->at(key), given).lexically_normal();
  if (!reader_->config.has_copy(reader_->at(key), given)) set_resolved(key, path);
  return path;
}

std::string Section::existing_path(const char* key, const std::string& text) const {
  return reader_->existing_path(key, text);
}

void Section::check_format(int newest) const {
  // A file without the key is always format 1.
  if (const int format = integer("format", 1, {1}); format > newest) {
    reject("format",
           fmt::format("is {}, and this release reads up to {}; upgrade Tandem", format, newest));
  }
}

void Section::set_resolved(const std::string& key, const Json& value) const {
  reader_->config.record(reader_->at(key)) = value;
}

void Section::finish() const {
  for (const Section& lent : reader_->lent_sections) lent.finish();
  const Json& read = reader_->config.record(reader_->path);
  const std::vector<std::string> nulls = reader_->config.unmatched_nulls(reader_->path);
  std::vector<std::string> mentioned = keys();
  mentioned.insert(mentioned.end(), nulls.begin(), nulls.end());
  for (const std::string& key : mentioned) {
    if (read.contains(key)) continue;
    std::vector<std::string> known;
    for (const auto& item : read.items()) known.push_back(item.key());
    throw reader_->problem(key, unknown_name("key", key, known));
  }
  if (!nulls.empty()) {
    throw reader_->problem(nulls.front(),
                           "is null, which only removes what another file gives; write a value, or "
                           "leave the key out");
  }
}

}  // namespace tandem
