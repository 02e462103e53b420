// Reading the JSON files that people write.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "tandem/abi/plugin.h"

namespace tandem {

// Ordered, because the order of a task's terms matters.
using Json = nlohmann::ordered_json;

inline constexpr size_t kMaxJsonBytes = 1 << 20;
inline constexpr int kMaxJsonDepth = 32;
inline constexpr size_t kMaxJsonKeys = 1024;  // in one object

// Allows comments, a byte-order mark and CRLF. Refuses repeated keys. Errors name `origin`.
Json parse_json(std::string_view text, const std::string& origin);

// The file must hold an object.
Json read_json_object(const std::filesystem::path& path, size_t max_bytes = kMaxJsonBytes);

// Indented, with a final newline.
std::string pretty(const Json& json);
std::string one_line(const Json& json);

Json to_json(TandemValueType type, const TandemValue& value);

}  // namespace tandem
