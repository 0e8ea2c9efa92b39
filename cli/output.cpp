#include "output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <laptime/profiling/error.hpp>
#include <set>

#include "formats/formats.hpp"
#include "formats/replace_file.hpp"
#include "model/text.hpp"

namespace laptime::cli {
namespace {

bool is_empty_trace(const Profile& profile, const std::string& file) {
  return detail::output_format(file).is_trace() &&
         std::all_of(profile.executors.begin(), profile.executors.end(),
                     [](const ExecutorProfile& executor) { return executor.timeline.empty(); });
}

}  // namespace

void print_error(std::string_view message) {
  try {
    std::cerr << "laptime: " + detail::printable(message) + '\n';
  } catch (const std::bad_alloc&) {
    std::cerr << "laptime: there is not enough memory\n";
  }
}

void print_field(std::string_view name, std::string_view text) {
  std::cout << fmt::format("{:<10} {}\n", detail::printable(name), detail::printable(text))
            << std::flush;
}

void refuse_overwriting(const std::vector<std::string>& inputs,
                        const std::vector<std::string>& outputs) {
  namespace fs = std::filesystem;
  std::set<fs::path> written;
  for (const std::string& output : outputs) {
    if (output.empty() || output == "-") continue;
    for (const std::string& input : inputs) {
      std::error_code missing;
      if (input != "-" && fs::equivalent(input, output, missing)) {
        throw InputError(fmt::format("cannot write {}: it is also an input", output));
      }
    }
    if (!detail::is_stream(output) &&
        !written.insert(fs::absolute(output).lexically_normal()).second) {
      throw InputError(fmt::format("cannot write {}: it is named twice", output));
    }
  }
}

bool keeps_timeline(const std::vector<std::string>& files) {
  return std::any_of(files.begin(), files.end(), [](const std::string& file) {
    return detail::output_format(file).timeline != detail::Format::Timeline::ignored;
  });
}

bool save_all(const Profile& profile, const std::vector<std::string>& files, bool is_quiet) {
  bool all = true;
  for (const std::string& file : files) {
    try {
      profile.save(file);
      if (is_quiet) continue;
      print_field("wrote", is_empty_trace(profile, file)
                               ? file + " (empty: the profile has no timeline)"
                               : file);
    } catch (const InputError& error) {
      print_error(error.what());
      all = false;
    }
  }
  return all;
}

}  // namespace laptime::cli
