// ROCr copies a code object into GPU memory whole, so its symbols lie just before its kernels.
#include <elf.h>

#include <cstring>
#include <span>

#include "../driver/driver.h"
#include "dispatch.h"

namespace {

constexpr u64 PAGE = 4096;
constexpr const char* UNNAMED = "(unnamed)";

template <class T>
const T* at(u64 address) {
  return reinterpret_cast<const T*>(address);
}

// The address in one entry of a loaded ELF file's dynamic section, or 0.
u64 dynamic_address(u64 file, i64 tag) {
  const auto& header = *at<Elf64_Ehdr>(file);
  for (const auto& segment : std::span(at<Elf64_Phdr>(file + header.e_phoff), header.e_phnum)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    for (auto entry = at<Elf64_Dyn>(file + segment.p_vaddr); entry->d_tag != DT_NULL; entry++)
      if (entry->d_tag == tag) return file + entry->d_un.d_ptr;
  }
  return 0;
}

const char* symbol_at(u64 address, u64 file) {
  u64 hashes = dynamic_address(file, DT_HASH);
  u32 count = hashes ? at<u32>(hashes)[1] : 0;
  for (const auto& symbol : std::span(at<Elf64_Sym>(dynamic_address(file, DT_SYMTAB)), count))
    if (file + symbol.st_value == address && ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT)
      return at<char>(dynamic_address(file, DT_STRTAB) + symbol.st_name);
  return UNNAMED;
}

}  // namespace

const char* name_of(const KernelDescriptor* kernel) {
  u64 address = reinterpret_cast<u64>(kernel), start = allocation_start(address);
  for (u64 page = address - address % PAGE; start && page >= start; page -= PAGE)
    if (memcmp(at<char>(page), ELFMAG, SELFMAG) == 0) return symbol_at(address, page);
  return UNNAMED;
}
