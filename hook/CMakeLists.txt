file(GLOB sources CONFIGURE_DEPENDS */*.c ${PROJECT_SOURCE_DIR}/rtl_harness/dpi/*.c)

add_library(rvprof_objects OBJECT ${sources})
target_link_libraries(rvprof_objects PRIVATE rvprof_internal)
target_compile_options(rvprof_objects PRIVATE -fno-semantic-interposition)

add_library(rvprof_static STATIC $<TARGET_OBJECTS:rvprof_objects>)
set_target_properties(rvprof_static PROPERTIES
  OUTPUT_NAME rvprof ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(rvprof_static INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(rvprof_static INTERFACE ${RVPROF_DEPENDENCIES})
add_library(rvprof::rvprof ALIAS rvprof_static)
