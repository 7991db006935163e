# rvprof-live with stack rules that can be broken one at a time, for tests/test_broken_rules.py.
set(hook ${PROJECT_SOURCE_DIR}/hook)
file(GLOB sources CONFIGURE_DEPENDS *.c ${host}/live/*.c ${hook}/code/*.c ${hook}/stack/*.c
  ${hook}/track/*.c)
add_executable(rvprof-live-breakable ${sources})
target_compile_definitions(rvprof-live-breakable PRIVATE RVPROF_BREAKABLE_RULES)
target_link_libraries(rvprof-live-breakable PRIVATE
  rvprof_terminal unit_plain PkgConfig::RVPROF_UNPACKERS)
set_target_properties(rvprof-live-breakable PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
