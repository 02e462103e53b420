#include "pipeline/timeline.hpp"

#include <cerrno>
#include <cstring>

#include "host/error.hpp"

namespace tandem {

void Timeline::write_to(const std::filesystem::path& path) {
  file_.open(path);
  if (!file_) {
    throw bad_input("--trace: cannot write {}: {}; choose another file", path.string(),
                    std::strerror(errno));
  }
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
