// The board's 4 GiB of RAM, with a boot ROM at 0xffff0080 and Spike's HTIF for output and exit.
#pragma once
#include <cstdint>
#include <optional>

// Loads an RV32 ELF and returns its entry point. Throws std::runtime_error.
uint32_t memory_load(const char *path);

// The status that the firmware gave through `tohost`, if it has exited.
std::optional<int> memory_exit_status();

// For board.sv. Both take a word's address. A write returns whether it ended the run.
extern "C" unsigned memory_read(unsigned address);
extern "C" unsigned char memory_write(unsigned address, unsigned data, int mask);
