file(GLOB sources CONFIGURE_DEPENDS */*.c ${PROJECT_SOURCE_DIR}/rtl_harness/dpi/*.c)

include(${PROJECT_SOURCE_DIR}/cmake/EmbedPages.cmake)
set(pages ${CMAKE_CURRENT_BINARY_DIR}/html_pages.c)
rvprof_embed_pages(${pages} report.html diff.html cycles.js causes.js cause_changes.js)

add_library(rvprof_objects OBJECT ${sources} ${pages})
target_link_libraries(rvprof_objects PRIVATE rvprof_internal)
# Packing a frame's fields into vectors takes more instructions than storing them.
target_compile_options(rvprof_objects PRIVATE -fno-semantic-interposition -fno-tree-slp-vectorize)

add_library(rvprof_static STATIC $<TARGET_OBJECTS:rvprof_objects>)
set_target_properties(rvprof_static PROPERTIES
  OUTPUT_NAME rvprof EXPORT_NAME static ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(rvprof_static INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(rvprof_static INTERFACE
  "$<BUILD_INTERFACE:${RVPROF_DEPENDENCIES}>" "$<INSTALL_INTERFACE:${RVPROF_DEPENDENCY_NAMES}>")

# A parent project gets the static library under both names, so it has nothing of ours to install.
add_library(rvprof::rvprof ALIAS rvprof_static)
add_library(rvprof::static ALIAS rvprof_static)

if(PROJECT_IS_TOP_LEVEL)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  add_library(rvprof_shared SHARED $<TARGET_OBJECTS:rvprof_objects>)
  set_target_properties(rvprof_shared PROPERTIES OUTPUT_NAME rvprof EXPORT_NAME rvprof
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})
  target_link_libraries(rvprof_shared PRIVATE ${RVPROF_DEPENDENCIES})
  # The monitor's thread and handlers last as long as the process, so dlclose must not unmap them.
  target_link_options(rvprof_shared PRIVATE
    LINKER:--version-script=${exports},--no-undefined,-z,nodelete)
endif()
