#include "host/json.hpp"

#include <set>
#include <vector>

#include "host/error.hpp"
#include "host/files.hpp"

namespace tandem {

Json parse_json(std::string_view text, const std::string& origin) {
  std::vector<std::set<std::string>> open_objects;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > kMaxJsonDepth) {
      throw bad_input("{}: nested deeper than the limit of {} levels", origin, kMaxJsonDepth);
    }
    if (event == Json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) open_objects.pop_back();
    if (event == Json::parse_event_t::key) {
      if (!open_objects.back().insert(parsed.get<std::string>()).second) {
        throw bad_input("{}: the key {} appears twice in one object; keep one", origin,
                        parsed.dump());
      }
      if (open_objects.back().size() > kMaxJsonKeys) {
        throw bad_input("{}: an object has more than the limit of {} keys", origin, kMaxJsonKeys);
      }
    }
    return true;
  };
  try {
    return Json::parse(text, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    throw bad_input(
        "{}: {:.300}. Write JSON in UTF-8, with double quotes and no comma before a closing "
        "bracket",
        origin, reason.substr(reason.find("] ") + 2));
  }
}

Json read_json_object(const fs::path& path, size_t max_bytes) {
  Json json = parse_json(read_file(path, max_bytes), path.string());
  if (!json.is_object()) {
    throw bad_input("{}: expected an object {{...}} at the top, found {}", path.string(),
                    json.type_name());
  }
  return json;
}

std::string pretty(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string one_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json to_json(TandemValueType type, const TandemValue& value) {
  Json list = Json::array();
  for (size_t i = 0; i < value.count; ++i) {
    switch (type & ~TANDEM_VALUE_LIST) {
      case TANDEM_VALUE_FLAG:
        list.push_back(value.numbers[i] != 0);
        break;
      case TANDEM_VALUE_INTEGER:
        list.push_back(static_cast<int64_t>(value.numbers[i]));
        break;
      case TANDEM_VALUE_NUMBER:
        list.push_back(value.numbers[i]);
        break;
      default:
        list.push_back(value.texts[i]);
    }
  }
  return (type & TANDEM_VALUE_LIST) != 0 ? list : list.at(0);
}

}  // namespace tandem
