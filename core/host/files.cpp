#include "host/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <utility>

#include "host/error.hpp"

namespace tandem {
namespace {

Error cannot_write(const fs::path& path) {
  return failure("cannot write {}: {}", path.string(), std::strerror(errno));
}

}  // namespace

File::File(fs::path path, int flags)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throw cannot_write(path_);
}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw cannot_write(path_);
    if (written > 0) bytes.remove_prefix(written);
  }
}

void File::sync() const {
  // EINVAL: the file system has nothing to flush.
  if (::fsync(descriptor_) != 0 && errno != EINVAL) throw cannot_write(path_);
}

bool File::try_lock() const {
  return ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

std::string read_file(const fs::path& path, size_t limit) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (file && bytes.size() <= limit) {
    const size_t count = std::fread(block.data(), 1, block.size(), file.get());
    if (count == 0) break;
    bytes.append(block.data(), count);
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw bad_input("cannot read {}: {}", path.string(), std::strerror(errno));
  }
  if (bytes.size() > limit) {
    throw bad_input("{}: larger than the limit of {} bytes; is it the right file?", path.string(),
                    limit);
  }
  return bytes;
}

void write_atomically(const fs::path& path, std::string_view bytes) {
  const fs::path partial =
      path.parent_path() / fmt::format(".{}.partial", path.filename().string());
  try {
    const File file(partial, O_WRONLY | O_CREAT | O_TRUNC);
    file.write(bytes);
    file.sync();
    fs::rename(partial, path);
  } catch (...) {
    ::unlink(partial.c_str());
    throw;
  }
  File(fs::absolute(path).parent_path(), O_RDONLY).sync();
}

void remove_partial_files(const fs::path& folder) {
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".partial") fs::remove(entry);
  }
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = fs::temp_directory_path() / "tandem-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) {
    throw failure("cannot make {}: {}", pattern, std::strerror(errno));
  }
  path_ = fs::canonical(pattern);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace tandem
