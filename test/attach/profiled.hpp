#pragma once

#include "support/checks.hpp"

namespace laptime::test {

/// A command after it has run under `laptime run`.
struct Profiled : Outcome {
  Profile profile;

  struct Sum {
    std::uint64_t calls = 0;
    std::size_t regions = 0;
    double flops = 0;
    double bytes = 0;
  };

  /// Over all regions, at any depth, whose name is `routine` alone or followed by a space.
  Sum sum(const std::string& routine) const;
};

/// All warnings, apart from those on the machine's peaks.
std::string problems_in(const Profile& profile);

/// `before` goes in front of `laptime`, as variables or a launcher do.
Profiled profiled(const std::string& command, const std::string& options = "",
                  const std::string& before = "");

}  // namespace laptime::test
