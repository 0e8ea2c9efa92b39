#pragma once

#include <elf.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstring>
#include <string_view>

namespace laptime::attach {

/// That of DT_GNU_HASH.
inline std::uint32_t full_hash(std::string_view name) noexcept {
  std::uint32_t hash = 5381;
  for (const char letter : name) hash = 33 * hash + static_cast<unsigned char>(letter);
  return hash;
}

/// Without the lowest bit, which the table uses to end its chains.
inline std::uint32_t symbol_hash(std::string_view name) noexcept { return full_hash(name) >> 1; }

/// The dynamic symbols of a library that has been mapped, but perhaps not yet relocated.
class ExportTable {
 public:
  using Symbol = ElfW(Sym);

  explicit ExportTable(const link_map& library) noexcept
      : library_(library), base_(library.l_addr), is_program_(*library.l_name == '\0') {
    for (const ElfW(Dyn)* entry = library.l_ld; entry != nullptr && entry->d_tag != DT_NULL;
         ++entry) {
      // The loader adds the base to these entries, except where the section is read-only.
      const ElfW(Addr) value = entry->d_un.d_ptr;
      const ElfW(Addr) address = value < base_ ? base_ + value : value;
      if (entry->d_tag == DT_SYMTAB) symbols_ = at<Symbol>(address);
      if (entry->d_tag == DT_STRTAB) strings_ = at<char>(address);
      if (entry->d_tag == DT_GNU_HASH) gnu_hash_ = at<std::uint32_t>(address);
      if (entry->d_tag == DT_HASH) old_hash_ = at<std::uint32_t>(address);
      if (entry->d_tag == DT_VERSYM) versions_ = at<ElfW(Versym)>(address);
      if (entry->d_tag == DT_SONAME) soname_ = value;
    }
  }

  /// Calls `visit(hash, symbol)` for each symbol that may be defined here, in all its versions.
  /// Where the library stores the hashes, neither the symbols nor their names are read.
  template <class Visit>
  void for_each(Visit visit) const {
    if (gnu_hash_ != nullptr) {
      for (std::uint32_t bucket = 0; bucket < gnu_hash_[0]; ++bucket) for_each_in(bucket, visit);
      return;
    }
    for (std::uint32_t index = 1; old_hash_ != nullptr && index < old_hash_[1]; ++index) {
      visit(symbol_hash(name_of(symbols_[index])), symbols_[index]);
    }
  }

  /// The default version of a function or variable. Null if it is not defined here.
  void* find(std::string_view name) const noexcept {
    constexpr ElfW(Versym) older_version = 0x8000;
    void* found = nullptr;
    const auto match = [&](std::uint32_t /*hash*/, const Symbol& symbol) {
      const int type = ELF64_ST_TYPE(symbol.st_info);
      if (symbol.st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_OBJECT) &&
          name_of(symbol) == name &&
          (versions_ == nullptr || (versions_[&symbol - symbols_] & older_version) == 0)) {
        found = address_of(symbol);
      }
    };
    gnu_hash_ != nullptr ? for_each_in(full_hash(name) % gnu_hash_[0], match) : for_each(match);
    return found;
  }

  /// Calls `visit(name)` for each library that this one needs.
  template <class Visit>
  void for_each_needed(Visit visit) const {
    for (const ElfW(Dyn)* entry = library_.l_ld; entry != nullptr && entry->d_tag != DT_NULL;
         ++entry) {
      if (entry->d_tag == DT_NEEDED) visit(std::string_view(strings_ + entry->d_un.d_val));
    }
  }

  /// Its SONAME, or else that of its file.
  const char* library_name() const noexcept {
    return soname_ != 0 ? strings_ + soname_ : file_name();
  }
  const char* file_name() const noexcept { return basename(library_.l_name); }

  bool is_program() const noexcept { return is_program_; }
  const char* name_of(const Symbol& symbol) const noexcept { return strings_ + symbol.st_name; }
  void* address_of(const Symbol& symbol) const noexcept {
    return at<void>(base_ + symbol.st_value);
  }

  /// Makes every later binding of `symbol` give `address`. False if the table cannot be written.
  bool redirect(Symbol& symbol, void* address) noexcept {
    is_writable_ = is_writable_ || protect(PROT_WRITE);
    if (!is_writable_) return false;
    symbol.st_value = reinterpret_cast<ElfW(Addr)>(address) - base_;
    return true;
  }

  ExportTable(const ExportTable&) = delete;
  ExportTable& operator=(const ExportTable&) = delete;
  ~ExportTable() {
    if (is_writable_) protect(0);
  }

 private:
  template <class Value>
  static Value* at(ElfW(Addr) address) noexcept {
    return reinterpret_cast<Value*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  template <class Visit>
  void for_each_in(std::uint32_t bucket, Visit& visit) const {
    const std::uint32_t first_hashed = gnu_hash_[1];
    const std::uint32_t* buckets = gnu_hash_ + 4 + gnu_hash_[2] * (sizeof(ElfW(Addr)) / 4);
    const std::uint32_t* hashes = buckets + gnu_hash_[0];
    for (std::uint32_t index = buckets[bucket]; index != 0; ++index) {
      const std::uint32_t hash = hashes[index - first_hashed];
      visit(hash >> 1, symbols_[index]);
      if ((hash & 1) != 0) break;
    }
  }

  /// Gives the segment that holds the symbols its own protection, plus `more`.
  bool protect(int more) const noexcept {
    // A library's first segment begins with its ELF header, and is mapped at the base.
    if (!is_program_ && base_ == 0) return false;
    const auto* header = at<ElfW(Ehdr)>(base_);
    const auto* segments =
        at<ElfW(Phdr)>(is_program_ ? getauxval(AT_PHDR) : base_ + header->e_phoff);
    const std::size_t count = is_program_ ? getauxval(AT_PHNUM) : header->e_phnum;
    const ElfW(Addr) table = reinterpret_cast<ElfW(Addr)>(symbols_) - base_;
    for (const ElfW(Phdr)* segment = segments; segment != segments + count; ++segment) {
      if (segment->p_type != PT_LOAD || table - segment->p_vaddr >= segment->p_memsz) continue;
      const ElfW(Addr) begin = (base_ + segment->p_vaddr) & ~(getauxval(AT_PAGESZ) - 1);
      const ElfW(Addr) end = base_ + segment->p_vaddr + segment->p_memsz;
      const int own = PROT_READ | ((segment->p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                      ((segment->p_flags & PF_X) != 0 ? PROT_EXEC : 0);
      return mprotect(at<void>(begin), end - begin, own | more) == 0;
    }
    return false;
  }

  const link_map& library_;
  ElfW(Addr) base_;
  bool is_program_;
  Symbol* symbols_ = nullptr;
  const char* strings_ = nullptr;
  const std::uint32_t* gnu_hash_ = nullptr;
  const std::uint32_t* old_hash_ = nullptr;
  const ElfW(Versym) * versions_ = nullptr;
  std::size_t soname_ = 0;
  bool is_writable_ = false;
};

}  // namespace laptime::attach
