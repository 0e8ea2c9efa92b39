#pragma once

#include <initializer_list>
#include <string_view>

#include "interposer/slots.hpp"

namespace laptime::attach {

/// A function to be wrapped wherever a library exports it.
struct Wanted {
  RoutineId routine;
  Signature signature = Signature::narrow;
  /// If set, only in a library whose SONAME, or else file name, begins so. It is for names that
  /// mean other things elsewhere.
  const char* library = nullptr;
  /// The program's own exports are otherwise left alone: its own calls to them could not be seen.
  bool in_the_program_too = false;
};

/// All wanted names, by hash. It lives in the auditor, which has no heap and no C++ runtime.
class WantedNames {
 public:
  /// The name is `parts` joined.
  void add(std::initializer_list<std::string_view> parts, const Wanted& wanted) noexcept;

  bool has(std::uint32_t hash) const noexcept { return find(hash, nullptr) != nullptr; }

  /// A null `name` matches any.
  const Wanted* find(std::uint32_t hash, const char* name) const noexcept;

  bool is_full() const noexcept { return is_full_; }

 private:
  static constexpr std::size_t most_names = 12'000;

  struct Entry {
    Wanted wanted;
    const char* name;
    std::uint32_t hash;
    std::uint16_t next;  ///< In the same bucket. Entries count from 1.
  };

  std::array<std::uint16_t, 16'384> buckets_{};
  std::array<Entry, most_names + 1> entries_{};
  std::array<char, 24 * most_names> text_{};
  std::size_t count_ = 0;
  std::size_t text_used_ = 0;
  bool is_full_ = false;
};

// Each family's names.cpp defines one of these.
void list_blas_names(WantedNames& names) noexcept;
void list_gpu_names(WantedNames& names) noexcept;
void list_kokkos_names(WantedNames& names) noexcept;
void list_mpi_names(WantedNames& names) noexcept;
void list_petsc_names(WantedNames& names) noexcept;
void list_ranges_names(WantedNames& names) noexcept;
void list_process_names(WantedNames& names) noexcept;

}  // namespace laptime::attach
