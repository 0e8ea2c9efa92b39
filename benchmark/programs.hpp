#pragma once

#include <cstdio>
#include <filesystem>
#include <laptime/profiling/error.hpp>
#include <memory>
#include <string>

namespace laptime::bench {

/// The path of a program beside this one, quoted for the shell.
inline std::string program_beside(const char* name) {
  return "'" + std::filesystem::read_symlink("/proc/self/exe").replace_filename(name).string() +
         "'";
}

/// Runs a shell command that prints a number.
inline double number_from(const std::string& command) {
  const std::unique_ptr<FILE, int (*)(FILE*)> output(popen(command.c_str(), "r"), pclose);
  double number = 0;
  if (output == nullptr || std::fscanf(output.get(), "%lf", &number) != 1)
    throw Error(command + " failed");
  return number;
}

}  // namespace laptime::bench
