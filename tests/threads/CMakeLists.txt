# What runs on several threads, under ThreadSanitizer. tests/test_threads.py drives both programs.
file(GLOB host_sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/host/live/*.c ${PROJECT_SOURCE_DIR}/host/terminal/*.c)
get_target_property(live_libraries rvprof-live LINK_LIBRARIES)
list(FILTER live_libraries EXCLUDE REGEX "^rvprof")

add_library(rvprof_tsan STATIC ${library_sources})
target_compile_options(rvprof_tsan PUBLIC -fsanitize=thread -O1)
target_link_options(rvprof_tsan PUBLIC -fsanitize=thread)
target_link_libraries(rvprof_tsan PUBLIC rvprof_internal)

add_executable(live_tsan ${host_sources} ${reader_sources})
add_executable(models_tsan models.c)
target_link_libraries(live_tsan PRIVATE rvprof_tsan ${live_libraries})
target_link_libraries(models_tsan PRIVATE rvprof_tsan)
set_target_properties(live_tsan models_tsan PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
