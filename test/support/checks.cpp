#include "support/checks.hpp"

#include <sys/wait.h>

#include <cstdlib>
#include <fstream>

namespace laptime::test {

namespace fs = std::filesystem;

testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos)
    return testing::AssertionSuccess() << "found \"" << part << "\" in:\n" << text.substr(0, 6000);
  return testing::AssertionFailure() << "no \"" << part << "\" in:\n" << text.substr(0, 6000);
}

Region region_at(const Profile& profile, std::initializer_list<RegionName> path) {
  const Region* region = profile.find(path);
  if (region == nullptr)
    throw std::logic_error("no such region in:\n" + printed(profile).substr(0, 6000));
  return *region;
}

std::string warnings_of(const Profile& profile) {
  std::string text;
  for (const ExecutorProfile& executor : profile.executors) {
    for (const std::string& warning : executor.warnings) text += warning + '\n';
  }
  return text;
}

std::string squeezed(const std::string& text) {
  std::istringstream words(text);
  std::string result;
  for (std::string word; words >> word;) result += word + ' ';
  return result;
}

std::string read_file(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

double age_ms(const fs::path& file) {
  const auto age = fs::file_time_type::clock::now() - fs::last_write_time(file);
  return std::chrono::duration<double, std::milli>(age).count();
}

Scratch::Scratch() {
  std::string name = (fs::temp_directory_path() / "laptime-test-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path Scratch::write(const std::string& name, const std::string& content) const {
  std::ofstream(path_ / name, std::ios::binary) << content;
  return path_ / name;
}

fs::path program_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

Outcome run(const Scratch& folder, const std::string& command) {
  const Scratch streams;
  // Not the user's cache, and one for all tests, so that the peaks are measured only once.
  const fs::path cache = program_folder().parent_path() / "test-cache";
  const std::string line = "cd '" + folder.path().string() + "' && PATH='" +
                           program_folder().string() + "':\"$PATH\" && export XDG_CACHE_HOME='" +
                           cache.string() + "' && (" + command + ") </dev/null >'" +
                           (streams / "out").string() + "' 2>'" + (streams / "err").string() + "'";
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(streams / "out"),
          read_file(streams / "err")};
}

}  // namespace laptime::test
