# rvprof.vpi, for Icarus. It uses the shared library, so that a cocotb test which loads that too
# reaches the same profiler.
find_path(RVPROF_VPI_INCLUDE_DIR iverilog/vpi_user.h DOC "The folder that holds iverilog/vpi_user.h")
if(NOT RVPROF_VPI_INCLUDE_DIR)
  message(STATUS "Icarus Verilog is not installed, so rvprof.vpi is not built")
  return()
endif()

add_library(rvprof_vpi MODULE call.c tasks.c)
set_target_properties(rvprof_vpi PROPERTIES OUTPUT_NAME rvprof PREFIX "" SUFFIX .vpi
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH $ORIGIN)
target_include_directories(rvprof_vpi SYSTEM PRIVATE ${RVPROF_VPI_INCLUDE_DIR})
target_link_libraries(rvprof_vpi PRIVATE rvprof_shared rvprof_internal)
