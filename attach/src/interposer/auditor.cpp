// The library in LD_AUDIT. The dynamic linker shows it each library after mapping it and before
// binding anything to it, and it then rewrites that library's exports. Preloading the same names
// instead would miss libraries that are opened locally, as Python's and R's are, and would mix up
// two libraries that have the same names.

#include <sys/stat.h>

#include <climits>
#include <cstdio>
#include <cstring>
#include <utility>

#include "interposer/export_table.hpp"
#include "interposer/stubs.hpp"
#include "interposer/wanted.hpp"
#include "variables.hpp"

namespace laptime::attach {
namespace {

WantedNames wanted_names;
SlotTable* slot_table = nullptr;  ///< Null until the attached library has been mapped.

struct FamilyNames {
  Family family;
  void (*list)(WantedNames&) noexcept;
};

constexpr FamilyNames names_by_family[]{
    {Family::blas, list_blas_names},       {Family::gpu, list_gpu_names},
    {Family::kokkos, list_kokkos_names},   {Family::mpi, list_mpi_names},
    {Family::petsc, list_petsc_names},     {Family::ranges, list_ranges_names},
    {Family::process, list_process_names},
};

bool begins_with(std::string_view text, std::string_view beginning) noexcept {
  return text.rfind(beginning, 0) == 0;
}

/// Tells `laptime run`, even if this process never records or is killed.
void note_missed_function() noexcept {
  static bool is_noted = false;
  const char* folder = std::getenv(folder_variable);
  if (folder == nullptr || std::exchange(is_noted, true)) return;
  static char path[PATH_MAX];
  std::snprintf(path, sizeof path, "%s/%s", folder, missed_functions_file);
  mknod(path, S_IFREG | S_IRUSR, 0);
}

/// Names for one function, such as MPI_Send and PMPI_Send, share a slot and so stay equal.
Slot* take_slot(const link_map& library, void* real, const Wanted& wanted) noexcept {
  static std::array<std::size_t, signatures.size()> used{};
  const SignatureTraits& pool = traits_of(wanted.signature);
  std::size_t& count = used[static_cast<std::size_t>(wanted.signature)];
  std::size_t free = pool.first_slot + count;
  for (std::size_t index = pool.first_slot; index < pool.first_slot + count; ++index) {
    Slot& slot = slot_table->slots[index];
    if (!slot.is_taken) {
      free = index;
    } else if (slot.real == real && slot.routine.index == wanted.routine.index &&
               slot.routine.variant == wanted.routine.variant) {
      return &slot;
    }
  }
  if (free == pool.first_slot + pool.slots) return nullptr;
  if (free == pool.first_slot + count) ++count;
  return &(slot_table->slots[free] = {real, stub_for(free), &library, wanted.routine, true,
                                      ExportTable(library).library_name()});
}

void rewrite(const link_map& library) noexcept {
  ExportTable exports(library);
  exports.for_each([&](std::uint32_t hash, ExportTable::Symbol& symbol) {
    if (!wanted_names.has(hash)) return;
    const Wanted* wanted = wanted_names.find(hash, exports.name_of(symbol));
    if (wanted == nullptr || symbol.st_shndx == SHN_UNDEF ||
        ELF64_ST_TYPE(symbol.st_info) != STT_FUNC ||
        (exports.is_program() && !wanted->in_the_program_too) ||
        (wanted->library != nullptr && !begins_with(exports.library_name(), wanted->library))) {
      return;
    }
    const Slot* slot = take_slot(library, exports.address_of(symbol), *wanted);
    if (slot == nullptr || !exports.redirect(symbol, slot->stub)) note_missed_function();
  });
}

/// False unless `library` is the attached one.
bool connect(const link_map& library) noexcept {
  const ExportTable exports(library);
  slot_table = static_cast<SlotTable*>(exports.find(slot_table_name));
  if (slot_table == nullptr) return false;
  for (std::size_t index = 0; index < signatures.size(); ++index) {
    entry_addresses[index] = exports.find(signatures[index].entry);
  }
  for (const FamilyNames& names : names_by_family) {
    if (!is_left_out(names.family)) names.list(wanted_names);
  }
  if (wanted_names.is_full()) note_missed_function();
  return true;
}

void note_opened(const link_map& library) noexcept {
  if (slot_table != nullptr) return rewrite(library);
  if (!connect(library)) return;
  // These are the program and the libraries that the user preloads.
  for (const link_map* earlier = library.l_prev; earlier != nullptr; earlier = earlier->l_prev) {
    rewrite(*earlier);
  }
}

}  // namespace
}  // namespace laptime::attach

#pragma GCC visibility push(default)
extern "C" {

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): those of link.h are reserved.

/// What is used here is the same in every version, and on Arm64 glibc accepts only its own.
unsigned la_version(unsigned version) { return version; }

unsigned la_objopen(link_map* map, Lmid_t name_space, uintptr_t* /*cookie*/) {
  if (name_space == LM_ID_BASE) laptime::attach::note_opened(*map);
  return 0;
}

/// A cookie starts as its library's map. Exit also comes here, while other threads may still be
/// calling, so a slot that is given back keeps its contents.
unsigned la_objclose(uintptr_t* cookie) {
  using namespace laptime::attach;
  if (slot_table == nullptr) return 0;
  for (Slot& slot : slot_table->slots) {
    if (reinterpret_cast<uintptr_t>(slot.library) == *cookie) slot.is_taken = false;
  }
  return 0;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
}
#pragma GCC visibility pop
