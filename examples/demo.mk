# Builds demo.elf from a copy of fixtures/demo in the current folder, or from SOURCES=FOLDER.
SOURCES ?= .
board := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))../fixtures/corpus/src)
files := $(addprefix $(board)/,start.S trap.S board.c) $(sort $(wildcard $(SOURCES)/*.[cS]))

.PHONY: demo.elf
demo.elf:
	@riscv64-unknown-elf-gcc -misa-spec=2.2 -march=rv32imc -mabi=ilp32 -mcmodel=medany -O2 -g \
	  --specs=picolibc.specs -nostartfiles -Wl,--no-warn-rwx-segments -I$(board) \
	  -T $(board)/link.ld $(files) -o $@
