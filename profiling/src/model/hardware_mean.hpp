#pragma once

#include <laptime/profiling/profile.hpp>

namespace laptime::detail {

/// The limits of executors that are reported as one. Their rates are the sum of their work over the
/// sum of their times, so what compares with those is the mean of their peaks.
class HardwareMean {
 public:
  void add(const ExecutorProfile& executor);
  HardwareLimits limits() const;

 private:
  /// Of the figures that are known.
  struct Mean {
    double value = 0;
    double count = 0;

    void add(double figure) {
      if (figure > 0) value += (figure - value) / ++count;
    }
  };

  HardwareLimits others_;  ///< The figures that are no means.
  Mean memory_, cache_, link_, fp64_, fp32_;
  std::optional<int> threads_;
  bool threads_differ_ = false;
  bool lacks_arithmetic_ = false;
};

}  // namespace laptime::detail
