#include "engine/forks.hpp"

#include <atomic>
#include <cstdlib>
#include <cstring>

namespace laptime::detail {

void keep_reachable(const void* object, std::size_t bytes) noexcept {
  static std::atomic<void*> chain{nullptr};
  auto* link = static_cast<void**>(std::malloc(sizeof(void*) + bytes));
  if (link == nullptr) return;
  std::memcpy(link + 1, object, bytes);
  *link = chain.exchange(link);
}

}  // namespace laptime::detail
