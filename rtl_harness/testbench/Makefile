# Builds $(OUT)/Vtestbench, which runs an ELF on a real core: Vtestbench fw.elf +rvprof_elf=fw.elf
#
#   make -f rtl_harness/testbench/Makefile CORE=ibex BUILD=build OUT=build/ibex
#
# CORE is ibex or picorv32, from the packages in .venv. BUILD is the folder of librvprof.a.
# MONITOR is the sources that attach a monitor, and EXTRA is further arguments for Verilator.
here := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
harness := $(abspath $(here)/..)

VERILATOR ?= verilator
PYTHON ?= $(harness)/../.venv/bin/python
MONITOR ?= $(harness)/rvprof_monitor.sv $(harness)/rvprof_bind_$(CORE).sv
OPTIMISE ?= -O1
WAIVERS ?= $(here)/cores.vlt

rtl := $(shell $(PYTHON) -c 'import pythondata_cpu_$(CORE) as core; print(core.data_location)')
lowrisc := $(rtl)/vendor/lowrisc_ip
picorv32 := -DRISCV_FORMAL $(rtl)/picorv32.v
ibex := -DRVFI \
  $(addprefix -y ,$(rtl)/rtl $(rtl)/dv/uvm/core_ibex/common/prim $(lowrisc)/ip/prim/rtl \
    $(lowrisc)/ip/prim_generic/rtl $(lowrisc)/dv/sv/dv_utils) \
  $(rtl)/dv/uvm/core_ibex/common/prim/prim_pkg.sv \
  $(patsubst %,$(lowrisc)/ip/prim/rtl/prim_%_pkg.sv,util mubi secded ram_1p count cipher) \
  $(rtl)/rtl/ibex_pkg.sv $(rtl)/rtl/ibex_tracer_pkg.sv

sources := $(here)/board.sv $(here)/$(CORE)_testbench.sv $(MONITOR)
design := -Wall --timescale 1ns/1ps --top-module $(CORE)_testbench $(WAIVERS) $($(CORE)) \
  $(sources) $(EXTRA)
library := $(abspath $(BUILD))/librvprof.a

$(OUT)/Vtestbench: $(sources) $(library) $(wildcard $(here)/*)
	mkdir -p $(OUT)
	rm -f $@
	$(VERILATOR) --cc --exe --prefix Vtestbench -Mdir $(OUT) --output-split 0 $(design) \
	  $(here)/main.cpp $(here)/memory.cpp -CFLAGS -std=gnu++17 \
	  -LDFLAGS '$(library) $(shell pkg-config --libs libdw libelf libcjson zlib) -liberty'
	$(MAKE) -C $(OUT) -f Vtestbench.mk OBJCACHE=ccache OPT_FAST=$(OPTIMISE) OPT_GLOBAL=$(OPTIMISE)

.PHONY: lint
lint:
	$(VERILATOR) --lint-only $(design)
