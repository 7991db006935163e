add_executable(rvprof-replay replay.c)
target_link_libraries(rvprof-replay PRIVATE rvprof_static rvprof_internal)
