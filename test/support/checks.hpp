#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <laptime/profiling/profile.hpp>
#include <sstream>

#include "support/sanitizers.hpp"

namespace laptime::test {

testing::AssertionResult contains(const std::string& text, const std::string& part);

/// Whether `work` throws an `Expected` whose message contains `part`.
template <class Expected, class Work>
testing::AssertionResult throws(Work work, const std::string& part) {
  try {
    work();
  } catch (const Expected& error) {
    return contains(error.what(), part);
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

/// Throws if the profile has no such region.
Region region_at(const Profile& profile, std::initializer_list<RegionName> path);

/// All warnings, a line each.
std::string warnings_of(const Profile& profile);

template <class Report>
std::string printed(const Report& report) {
  std::ostringstream out;
  out << report;
  return out.str();
}

/// `text` with every run of spaces and line breaks as one space.
std::string squeezed(const std::string& text);

/// How often operator new has been called on this thread.
std::size_t allocations();
std::size_t allocated_bytes();

template <class Work>
std::size_t allocations_during(Work work) {
  const std::size_t before = allocations();
  work();
  return allocations() - before;
}

std::string read_file(const std::filesystem::path& path);

/// How long ago the file was last written.
double age_ms(const std::filesystem::path& file);

/// A temporary folder.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  std::filesystem::path write(const std::string& name, const std::string& content) const;

 private:
  std::filesystem::path path_;
};

struct Outcome {
  int status = -1;
  std::string out;
  std::string err;
};

/// Runs a shell command in `folder`, with the programs beside this one first on the PATH.
Outcome run(const Scratch& folder, const std::string& command);

/// Where this test program is.
std::filesystem::path program_folder();

}  // namespace laptime::test
