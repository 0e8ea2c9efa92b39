#pragma once

#include "interposer/slots.hpp"

namespace laptime::attach {

/// The attached library's entry for each signature.
extern std::array<void*, signatures.size()> entry_addresses;

/// The function that stands in for that of `slot`.
void* stub_for(std::size_t slot) noexcept;

}  // namespace laptime::attach
