add_library(rvprof_terminal OBJECT terminal/flags.c terminal/help.c)
target_link_libraries(rvprof_terminal PRIVATE rvprof_internal)

function(rvprof_add_program name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE rvprof_terminal rvprof_static rvprof_internal)
endfunction()

rvprof_add_program(rvprof-live live/*.c readers/*.c)
pkg_check_modules(RVPROF_UNPACKERS REQUIRED IMPORTED_TARGET GLOBAL libzstd liblzma)
target_link_libraries(rvprof-live PRIVATE PkgConfig::RVPROF_UNPACKERS)
rvprof_add_program(rvprof cli/*.c)
target_link_libraries(rvprof PRIVATE m)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(spike_plugin)
endif()
