#include "interposer/wanted.hpp"

#include <cstring>

#include "interposer/export_table.hpp"

namespace laptime::attach {

void WantedNames::add(std::initializer_list<std::string_view> parts,
                      const Wanted& wanted) noexcept {
  std::size_t size = 0;
  for (const std::string_view part : parts) size += part.size();
  is_full_ = is_full_ || count_ == most_names || text_used_ + size >= text_.size();
  if (is_full_) return;
  const char* const name = &text_[text_used_];
  for (const std::string_view part : parts) {
    for (const char letter : part) text_[text_used_++] = letter;
  }
  ++text_used_;
  const std::uint32_t hash = symbol_hash({name, size});
  std::uint16_t& bucket = buckets_[hash % buckets_.size()];
  entries_[++count_] = {wanted, name, hash, bucket};
  bucket = static_cast<std::uint16_t>(count_);
}

const Wanted* WantedNames::find(std::uint32_t hash, const char* name) const noexcept {
  for (std::uint16_t at = buckets_[hash % buckets_.size()]; at != 0; at = entries_[at].next) {
    const Entry& entry = entries_[at];
    if (entry.hash == hash && (name == nullptr || std::strcmp(entry.name, name) == 0)) {
      return &entry.wanted;
    }
  }
  return nullptr;
}

}  // namespace laptime::attach
