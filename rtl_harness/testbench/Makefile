# Builds $(OUT)/Vtestbench, which runs an ELF on a real core: Vtestbench fw.elf +rvprof_elf=fw.elf
#
#   make -f rtl_harness/testbench/Makefile CORE=ibex BUILD=build OUT=build/ibex
#
# CORE is the NAME of a NAME_testbench.sv here, and its RTL comes from a package in .venv. cva6_2022
# needs a newer VERILATOR than Debian's 5.006. BUILD is the folder of librvprof.a.
# MONITOR is the sources that attach a monitor, and EXTRA is further arguments for Verilator.
here := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
harness := $(abspath $(here)/..)

VERILATOR ?= verilator
PYTHON ?= $(harness)/../.venv/bin/python
MONITOR ?= $(harness)/rvprof_monitor.sv $(harness)/rvprof_bind_$(CORE).sv
OPTIMISE ?= -O1
WAIVERS ?= $(here)/cores.vlt

package := pythondata_cpu_$(CORE:_2022=)
rtl := $(shell $(PYTHON) -c 'import $(package) as core; print(core.data_location)')
lowrisc := $(rtl)/vendor/lowrisc_ip
picorv32 := -DRISCV_FORMAL $(rtl)/picorv32.v
ibex := -DRVFI \
  $(addprefix -y ,$(rtl)/rtl $(rtl)/dv/uvm/core_ibex/common/prim $(lowrisc)/ip/prim/rtl \
    $(lowrisc)/ip/prim_generic/rtl $(lowrisc)/dv/sv/dv_utils) \
  $(rtl)/dv/uvm/core_ibex/common/prim/prim_pkg.sv \
  $(patsubst %,$(lowrisc)/ip/prim/rtl/prim_%_pkg.sv,util mubi secded ram_1p count cipher) \
  $(rtl)/rtl/ibex_pkg.sv $(rtl)/rtl/ibex_tracer_pkg.sv
serv := -y $(rtl)/rtl
vexriscv := $(rtl)/VexRiscv_IMAC.v
cv32e40p := $(here)/obi_board.sv -Wno-BLKANDNBLK $(wildcard $(rtl)/rtl/include/*_pkg.sv) \
  $(filter-out %_fp_wrapper.sv %_latch.sv,$(wildcard $(rtl)/rtl/*.sv)) \
  $(rtl)/bhv/cv32e40p_sim_clock_gate.sv
cv32e40x := $(here)/obi_board.sv -Wno-BLKANDNBLK -y $(rtl)/rtl $(rtl)/rtl/include/cv32e40x_pkg.sv \
  $(rtl)/bhv/cv32e40x_sim_clock_gate.sv
# The package lacks a submodule of the FPU, which this configuration does not use.
cva6_2022 = --no-timing --unroll-count 256 -Wno-BLKANDNBLK $(shell sed -E \
  '\,^ *//|div_sqrt_mvp|instr_tracer,d; s,\$$\{CVA6_REPO_DIR\},$(rtl),' $(rtl)/core/Flist.cv32a6_imac_sv0)

sources := $(here)/board.sv $(here)/$(CORE)_testbench.sv $(MONITOR)
design := -Wall --timescale 1ns/1ps --top-module $(CORE)_testbench $(WAIVERS) $($(CORE)) \
  $(sources) $(EXTRA)
library := $(abspath $(BUILD))/librvprof.a

$(OUT)/Vtestbench: $(sources) $(library) $(wildcard $(here)/*)
	mkdir -p $(OUT)
	rm -f $@
	$(VERILATOR) --cc --exe --prefix Vtestbench -Mdir $(OUT) --output-split 0 $(design) \
	  $(here)/main.cpp $(here)/memory.cpp -CFLAGS -std=gnu++17 \
	  -LDFLAGS '$(library) $(shell pkg-config --libs libdw libelf libcjson zlib libzstd) -liberty'
	$(MAKE) -C $(OUT) -f Vtestbench.mk OBJCACHE=ccache OPT_FAST=$(OPTIMISE) OPT_GLOBAL=$(OPTIMISE) \
	  CXX=$(CXX) LINK=$(CXX) AR=$(AR)

.PHONY: lint
lint:
	$(VERILATOR) --lint-only $(design)
