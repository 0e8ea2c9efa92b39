#include "session/shapes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "session/session.hpp"

namespace laptime::attach {
namespace {

std::string text_of(const Shape& shape) {
  std::string text = shape.letters != 0 ? " " : "";
  for (std::size_t position = 0; position < 8 && shape.letter(position) != '\0'; ++position) {
    text += shape.letter(position);
  }
  char separator = ' ';
  for (const std::int64_t size : shape.sizes) {
    if (size != Shape::none) text += std::exchange(separator, 'x') + std::to_string(size);
  }
  return text;
}

std::string flops_range(std::size_t decade) {
  constexpr const char* ranges[]{"1-10", "10-100", "100-1000"};
  constexpr const char* prefixes[]{"", "k", "M", "G", "T", "P", "E"};
  return fmt::format("{} {}FLOP", ranges[decade % 3], prefixes[decade / 3]);
}

std::string size_range(std::size_t decade) {
  return decade == 0
             ? "size under 10"
             : fmt::format("size 1{}-{}", std::string(decade, '0'), std::string(decade + 1, '9'));
}

}  // namespace

ShapeNames::Named ShapeNames::add_or_pool(const Shape& shape, Work work) {
  if (count_.load(std::memory_order_relaxed) >= most || count_++ >= most)
    return {pool_for(shape, work), work};
  const detail::KeptErrno errno_of_caller;
  auto made = std::make_unique<Kept>(Kept{shape, work, declared(routine_ + text_of(shape))});
  for (std::size_t place = first_place(shape);; place = (place + 1) % kept_.size()) {
    const Kept* kept = nullptr;
    if (kept_[place].compare_exchange_strong(kept, made.get())) return {made.release()->name, work};
    if (kept->shape == shape) {  // Another thread was quicker.
      --count_;
      return {kept->name, work};
    }
  }
}

std::string_view ShapeNames::pool_for(const Shape& shape, Work work) {
  const bool has_flops = work.flops > 0;
  const double size =
      has_flops ? work.flops
                : static_cast<double>(*std::max_element(shape.sizes.begin(), shape.sizes.end()));
  std::size_t decade = 0;
  for (double next = 10; size >= next && decade + 1 < decades; next *= 10) ++decade;
  return made_once(pools_[has_flops ? decade : decades + decade], [&] {
    return declared(fmt::format("{} (other, {})", routine_,
                                has_flops ? flops_range(decade) : size_range(decade)));
  });
}

std::string ShapeNames::declared(std::string name) const {
  if (*precision_ != '\0' && profiler() != nullptr) profiler()->set_precision(name, precision_);
  return name;
}

}  // namespace laptime::attach
