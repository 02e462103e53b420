// File access with atomic writes. Every failure throws with the path and the system's reason.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tandem {

namespace fs = std::filesystem;

// An open file descriptor.
class File {
 public:
  // `flags` are those of open(2).
  File(fs::path path, int flags);
  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  void write(std::string_view bytes) const;
  // fsync(2): returns once the data is on disk.
  void sync() const;
  // False if another process holds the lock. Closing the file, or dying, releases it.
  bool try_lock() const;

 private:
  fs::path path_;
  int descriptor_;
};

// Refuses a file of more than `limit` bytes.
std::string read_file(const fs::path& path, size_t limit = SIZE_MAX);

// Afterwards, and after any crash or failure, `path` has all of its old bytes or all of the new.
void write_atomically(const fs::path& path, std::string_view bytes);
// Removes what a kill during `write_atomically` left in the folder.
void remove_partial_files(const fs::path& folder);

// A new folder, which is removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace tandem
