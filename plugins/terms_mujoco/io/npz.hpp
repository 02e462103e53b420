// NumPy's npz files: ZIP archives of npy arrays.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace tandem::tasks {

// Each array's npy bytes, by its name. `origin` names the file in errors.
std::map<std::string, std::string> unzip_npz(std::string_view bytes, const std::string& origin);

}  // namespace tandem::tasks
