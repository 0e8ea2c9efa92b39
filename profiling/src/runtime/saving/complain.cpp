#include "runtime/saving/complain.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "formats/descriptor.hpp"
#include "model/text.hpp"

namespace laptime::detail {

void complain(std::string_view subject, std::string_view problem) noexcept try {
  write_to_descriptor(STDERR_FILENO, fmt::format("laptime: {}: {}\n", subject, printable(problem)));
} catch (const std::exception&) {
  write_to_descriptor(STDERR_FILENO, "laptime: out of memory\n");
}

}  // namespace laptime::detail
