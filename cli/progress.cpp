#include "progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

namespace laptime::cli {
namespace {

constexpr std::size_t most_samples = 1024;
constexpr std::chrono::milliseconds refresh{200};
constexpr const char* clear_line = "\r\033[K";

}  // namespace

Progress::Progress() {
  history_.reserve(most_samples + 1);
  if (isatty(STDERR_FILENO) != 0) {
    display_ = std::async(std::launch::async, &Progress::show_until, this, finished_.get_future());
  }
}

void Progress::note(int iteration, double residual) {
  iteration_.store(iteration, std::memory_order_relaxed);
  residual_.store(residual, std::memory_order_relaxed);
  if (iteration % stride_ != 0) return;
  const std::chrono::duration<double, std::milli> since = std::chrono::steady_clock::now() - began_;
  history_.push_back({since.count(), residual});
  if (history_.size() < most_samples) return;
  for (std::size_t index = 0; index < most_samples / 2; ++index)
    history_[index] = history_[2 * index + 1];
  history_.resize(most_samples / 2);
  stride_ *= 2;
}

const std::vector<ResidualSample>& Progress::finish() {
  if (display_.valid()) {
    finished_.set_value();
    display_.wait();
    display_ = {};
  }
  return history_;
}

void Progress::show_until(std::future<void> finished) const {
  bool has_shown = false;
  while (finished.wait_for(refresh) == std::future_status::timeout) {
    std::cerr << fmt::format("{}iteration {}, residual {:.2e}", clear_line, iteration_.load(),
                             residual_.load());
    has_shown = true;
  }
  if (has_shown) std::cerr << clear_line;
}

}  // namespace laptime::cli
