#pragma once

#include <gtest/gtest.h>
#include <laptime/laptime.h>

#include <string>

namespace laptime::test {

/// A snapshot, read through the C interface.
class CProfile {
 public:
  explicit CProfile(laptime_executor executor = laptime_process()) {
    EXPECT_EQ(laptime_profile_create(&handle, &executor, 1), LAPTIME_OK) << laptime_last_error();
  }
  CProfile(const CProfile&) = delete;
  CProfile& operator=(const CProfile&) = delete;
  ~CProfile() { laptime_profile_destroy(handle); }

  laptime_figures operator[](const char* path) const {
    laptime_figures figures;
    EXPECT_EQ(laptime_profile_region(handle, path, &figures), LAPTIME_OK) << table();
    return figures;
  }

  bool has(const char* path) const {
    laptime_figures figures;
    return laptime_profile_region(handle, path, &figures) == LAPTIME_OK;
  }

  double counter(const char* path, const char* name) const {
    double sum = 0;
    EXPECT_EQ(laptime_profile_counter(handle, path, name, &sum), LAPTIME_OK);
    return sum;
  }

  std::string table() const {
    std::size_t length = 0;
    EXPECT_EQ(laptime_profile_table(handle, nullptr, 0, &length), LAPTIME_OK);
    std::string text(length, ' ');
    EXPECT_EQ(laptime_profile_table(handle, text.data(), length + 1, &length), LAPTIME_OK);
    return text;
  }

  laptime_profile handle{};
};

inline laptime_executor enabled_executor(int backend = LAPTIME_HOST, void* stream = nullptr,
                                         const char* label = nullptr) {
  laptime_executor executor;
  EXPECT_EQ(laptime_executor_create(&executor, backend, stream, LAPTIME_CURRENT_DEVICE, label),
            LAPTIME_OK)
      << laptime_last_error();
  EXPECT_EQ(laptime_enable(executor, nullptr), LAPTIME_OK);
  return executor;
}

inline bool contains(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

/// Has the process profiler and a host executor, both switched on and empty.
class CTest : public testing::Test {
 protected:
  CTest() {
    laptime_enable(laptime_process(), nullptr);
    laptime_reset(laptime_process());
  }
  ~CTest() override {
    laptime_executor_destroy(executor);
    laptime_disable(laptime_process());
  }

  const laptime_executor executor = enabled_executor();
};

}  // namespace laptime::test
