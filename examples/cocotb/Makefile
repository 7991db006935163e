# Runs two cocotb tests on PicoRV32, and writes a profile for each to profiles/:
#
#   make -f examples/cocotb/Makefile SIM=icarus PICORV32=path/to/picorv32.v
here := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
sv := $(shell pkg-config --variable=svdir rvprof)

SIM ?= icarus
COCOTB_TOPLEVEL := system
COCOTB_TEST_MODULES := firmware_tests
COCOTB_PLUSARGS += +rvprof_out=profiles
CUSTOM_SIM_DEPS += fibonacci.bin sieve.bin
VERILOG_SOURCES := $(PICORV32) $(here)/system.v
COMPILE_ARGS += -DRISCV_FORMAL
export PYTHONPATH := $(here)

ifeq ($(SIM),icarus)
VERILOG_SOURCES += $(sv)/rvprof_monitor.v $(sv)/rvprof_picorv32.v
COMPILE_ARGS += -DRVPROF_CORE=system.core -s rvprof_picorv32
COMPILE_ARGS += -L $(shell pkg-config --variable=libdir rvprof) -m rvprof
else
VERILOG_SOURCES += $(sv)/rvprof_monitor.sv $(sv)/rvprof_bind_picorv32.sv
COMPILE_ARGS += -Wno-lint -LDFLAGS "$(shell pkg-config --libs rvprof)"
endif

include $(shell cocotb-config --makefiles)/Makefile.sim

%.bin: $(here)/start.S $(here)/%.c
	riscv64-unknown-elf-gcc -march=rv32i -mabi=ilp32 -O1 -g -nostdlib -Wl,-Ttext=0,-N \
	  -Wl,--no-warn-rwx-segments $^ -o $*.elf
	riscv64-unknown-elf-objcopy -O binary $*.elf $@
