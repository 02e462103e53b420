#include "pipeline/timeline.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "host/error.hpp"
#include "host/files.hpp"

namespace tandem {
namespace {

Error cannot_trace(const fs::path& path, int cause) {
  return bad_input("--trace: cannot write {}: {}; choose another file", path.string(),
                   std::strerror(cause));
}

}  // namespace

void Timeline::check(const fs::path& path, const fs::path& run) {
  std::error_code unreachable;
  if (fs::is_directory(path, unreachable)) throw cannot_trace(path, EISDIR);
  const fs::path parent = fs::absolute(path).lexically_normal().parent_path();
  const fs::path made = fs::absolute(run).lexically_normal();
  const bool comes_with_run =
      std::mismatch(parent.begin(), parent.end(), made.begin(), made.end()).first == parent.end();
  const fs::path& changed = fs::exists(path, unreachable) ? path : parent;
  if (::access(changed.c_str(), W_OK) == 0 || (errno == ENOENT && comes_with_run)) return;
  throw cannot_trace(path, errno);
}

void Timeline::write_to(const fs::path& path) {
  file_.open(path);
  if (!file_) throw cannot_trace(path, errno);
  path_ = path;
  file_ << R"({"traceEvents":[
{"name":"process_name","ph":"M","pid":1,"tid":1,"args":{"name":"tandem"}},
{"name":"thread_name","ph":"M","pid":1,"tid":1,"args":{"name":"collector"}},
{"name":"thread_name","ph":"M","pid":1,"tid":2,"args":{"name":"learner"}})";
}

void Timeline::record(Side side, const char* name, int64_t cycle, double start, double seconds) {
  const std::string event = fmt::format(
      R"({{"name":"{}","ph":"X","pid":1,"tid":{},"ts":{:.3f},"dur":{:.3f},"args":{{"cycle":{}}}}})",
      name, static_cast<int>(side), start * 1e6, seconds * 1e6, cycle);
  const std::lock_guard lock(mutex_);
  file_ << ",\n" << event;
}

Timeline::~Timeline() {
  if (path_.empty()) return;
  file_ << "\n]}\n" << std::flush;
  if (!file_) warn(fmt::format("{} could not be written whole; is the disk full?", path_.string()));
}

}  // namespace tandem
