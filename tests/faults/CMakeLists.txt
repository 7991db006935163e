# Both programs and the library under the sanitizers, in one driver for tests/test_faults.py.
set(host ${PROJECT_SOURCE_DIR}/host)
file(GLOB sources CONFIGURE_DEPENDS *.c ${host}/cli/*.c ${host}/live/*.c ${host}/terminal/*.c)
add_executable(faults ${sources})
target_link_libraries(faults PRIVATE unit_sanitized PkgConfig::RVPROF_UNPACKERS m)
set_target_properties(faults PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(${host}/cli/main.c PROPERTIES
  COMPILE_OPTIONS "-Dmain=rvprof_main;-Wno-missing-prototypes")
set_source_files_properties(${host}/live/main.c PROPERTIES
  COMPILE_OPTIONS "-Dmain=rvprof_live_main;-Wno-missing-prototypes")
foreach(call mmap fopen tmpfile write close rename fsync rvp_profile_load rvp_profile_save
    dwarf_get_units elf_newscn)
  target_link_options(faults PRIVATE LINKER:--wrap=${call})
endforeach()

add_subdirectory(rules)
