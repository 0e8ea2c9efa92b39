#pragma once

#include <unistd.h>

#include <filesystem>
#include <laptime/profiling/export.hpp>
#include <optional>
#include <string_view>
#include <utility>

namespace laptime::detail {

/// Owns the result of open(), which may have failed.
class OwnedDescriptor {
 public:
  explicit OwnedDescriptor(int number = -1) noexcept : number_(number) {}
  OwnedDescriptor(OwnedDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  OwnedDescriptor& operator=(OwnedDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~OwnedDescriptor() {
    if (is_open()) close(number_);
  }

  bool is_open() const noexcept { return number_ >= 0; }
  int number() const noexcept { return number_; }
  void release() noexcept { number_ = -1; }

 private:
  int number_;
};

/// Throws the InputError "cannot write PATH: CAUSE" for an errno value.
[[noreturn]] void fail_to_write(const std::filesystem::path& path, int error);

/// The file that a chain of symbolic links ends at, whether or not it exists. A link that stands
/// for a descriptor, such as /proc/self/fd/1, ends the chain.
std::filesystem::path follow_links(std::filesystem::path path);

/// The descriptor of this process that `path` stands for: as "-", as a name such as /dev/stdout or
/// /dev/fd/3 or a link to one, or by being the file that standard output or error goes to.
std::optional<int> descriptor_named_by(const std::filesystem::path& path);

bool is_open_for_writing(int descriptor) noexcept;

/// Whether `path` is the file that `descriptor` is open on.
bool is_open_on(int descriptor, const std::filesystem::path& path) noexcept;

/// Writes all of `text`, after whatever stdout or stderr still hold for the same file, and gives 0
/// or an errno value. A closed pipe or a file-size limit is such an error, and raises no signal.
int write_whole_text(int descriptor, std::string_view text) noexcept;

/// The same for a message whose loss must not matter. It leaves errno as it was.
LAPTIME_EXPORT void write_to_descriptor(int descriptor, std::string_view text) noexcept;

}  // namespace laptime::detail
