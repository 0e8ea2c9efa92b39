#pragma once

#include <algorithm>
#include <deque>
#include <future>
#include <thread>

namespace laptime::cli {

/// Calls `use(index, read(index))` for each index below `count`, in order, while other threads
/// already read the next few. An exception from `read` comes out in its turn. Where no
/// thread can be started, as under a memory limit, std::async reads on the calling thread.
template <class Read, class Use>
void read_ahead(std::size_t count, Read read, Use use) {
  // Each reader holds a parsed document of several times its file's size.
  const std::size_t readers = std::clamp(2 * std::thread::hardware_concurrency(), 1U, 8U);
  std::deque<std::future<decltype(read(count))>> pending;
  for (std::size_t index = 0; index < count; ++index) {
    while (pending.size() < std::min(readers, count - index)) {
      pending.push_back(std::async(read, index + pending.size()));
    }
    use(index, pending.front().get());
    pending.pop_front();
  }
}

}  // namespace laptime::cli
