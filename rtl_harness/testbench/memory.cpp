#include "memory.h"

#include <libelf.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>

namespace {

constexpr uint32_t boot_rom = 0xffff0080;
// Twice the address space, so that no address plus a length lies outside. Untouched pages are free.
constexpr uint64_t reserved_bytes = uint64_t{2} << 32;

uint8_t *ram;
std::optional<uint32_t> tohost, fromhost;
std::optional<int> exit_status;

void store(uint32_t address, uint32_t word) { memcpy(ram + address, &word, sizeof word); }

void require(bool holds, const char *otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

void load_segments(Elf *elf, const Elf32_Ehdr &header) {
  size_t size = 0;
  const char *file = elf_rawfile(elf, &size);
  const Elf32_Phdr *segments = elf32_getphdr(elf);
  require(file && segments, "it has nothing to load");
  for (const Elf32_Phdr *segment = segments; segment < segments + header.e_phnum; segment++) {
    if (segment->p_type != PT_LOAD) continue;
    require(uint64_t{segment->p_offset} + segment->p_filesz <= size, "it is truncated");
    memcpy(ram + segment->p_paddr, file + segment->p_offset, segment->p_filesz);
  }
}

std::optional<uint32_t> find_symbol(Elf *elf, const char *wanted) {
  for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));) {
    const Elf32_Shdr *header = elf32_getshdr(section);
    if (!header || header->sh_type != SHT_SYMTAB) continue;
    const Elf_Data *data = elf_getdata(section, nullptr);
    for (size_t i = 0; data && i < data->d_size / sizeof(Elf32_Sym); i++) {
      const Elf32_Sym &symbol = static_cast<const Elf32_Sym *>(data->d_buf)[i];
      const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
      if (name && strcmp(name, wanted) == 0) return symbol.st_value;
    }
  }
  return {};
}

void write_boot_rom(uint32_t entry) {
  const uint32_t lui_t0 = 0x000002b7, jr_t0 = 0x00028067;
  store(boot_rom, lui_t0 | ((entry + 0x800) & 0xfffff000));
  store(boot_rom + 4, jr_t0 | entry << 20);
}

// An odd command exits. An even one points to a system call in 64-bit words; only write is served.
void serve_host_command(uint32_t command) {
  const unsigned write_call = 64;
  if (command & 1) {
    exit_status = command >> 1;
    return;
  }
  if (memory_read(command) == write_call)
    fwrite(ram + memory_read(command + 16), 1, memory_read(command + 24), stdout);
  if (tohost) store(*tohost, 0);
  if (fromhost) store(*fromhost, 1);
}

} // namespace

uint32_t memory_load(const char *path) {
  void *pages = mmap(nullptr, reserved_bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(pages != MAP_FAILED, "there is no address space for the RAM");
  ram = static_cast<uint8_t *>(pages);

  std::unique_ptr<FILE, int (*)(FILE *)> file(fopen(path, "rb"), fclose);
  if (!file) throw std::runtime_error(strerror(errno));
  elf_version(EV_CURRENT);
  std::unique_ptr<Elf, int (*)(Elf *)> elf(elf_begin(fileno(file.get()), ELF_C_READ, nullptr),
                                           elf_end);
  const Elf32_Ehdr *header = elf32_getehdr(elf.get());
  require(header && header->e_machine == EM_RISCV, "it is not an RV32 ELF");
  load_segments(elf.get(), *header);
  tohost = find_symbol(elf.get(), "tohost");
  fromhost = find_symbol(elf.get(), "fromhost");
  write_boot_rom(header->e_entry);
  return header->e_entry;
}

std::optional<int> memory_exit_status() { return exit_status; }

unsigned memory_read(unsigned address) {
  uint32_t word;
  memcpy(&word, ram + address, sizeof word);
  return word;
}

unsigned char memory_write(unsigned address, unsigned data, int mask) {
  for (unsigned byte = 0; byte < 4; byte++)
    if (mask >> byte & 1) ram[address + byte] = static_cast<uint8_t>(data >> 8 * byte);
  if (address != tohost || !data || exit_status) return false;
  serve_host_command(data);
  return exit_status.has_value();
}
