# Builds obj_dir/Vpicorv32 against an installed rvprof:
#
#   make -f examples/c_api/Makefile PICORV32=path/to/picorv32.v
here := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
board := $(here)/../../rtl_harness/testbench

obj_dir/Vpicorv32: $(PICORV32) $(here)/main.cpp $(board)/memory.cpp
	+verilator --cc --exe --build -Wno-lint -DRISCV_FORMAL --top-module picorv32 $^ \
	  -GCOMPRESSED_ISA=1 -GENABLE_MUL=1 -GENABLE_DIV=1 -GPROGADDR_RESET="32'hffff0080" \
	  -CFLAGS "-std=gnu++17 -I$(board) $$(pkg-config --cflags rvprof)" \
	  -LDFLAGS "$$(pkg-config --libs rvprof libelf)"
