# Spike's C++ interface changes often, so the plugin is built for one Spike, from its own headers.
# Whatever is missing for that, the rest of rvprof builds without it.
find_program(RVPROF_SPIKE spike PATHS ${PROJECT_SOURCE_DIR}/.venv/bin
  DOC "The Spike to build the plugin for, or OFF")
if(NOT RVPROF_SPIKE)
  message(STATUS "No Spike plugin: no spike on PATH or in RVPROF_SPIKE")
  return()
endif()

# The spike that pip puts on PATH is a launcher; the headers are inside its Python package.
file(REAL_PATH ${RVPROF_SPIKE} spike)
cmake_path(SET prefix NORMALIZE ${spike}/../..)
file(GLOB wheel ${prefix}/lib/python3*/*-packages/riscv/data)
find_path(headers riscv/extension.h PATHS ${wheel} ${prefix} PATH_SUFFIXES include
  NO_DEFAULT_PATH NO_CACHE)
if(NOT headers)
  message(STATUS "No Spike plugin: no include/riscv/extension.h under ${prefix}")
  return()
endif()

include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  message(STATUS "No Spike plugin: no C++ compiler")
  return()
endif()
enable_language(CXX)
set(CMAKE_CXX_STANDARD 20)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT RVPROF_SPIKE_HEADERS_THAT_FIT STREQUAL headers)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  get_target_property(own_headers rvprof_internal INTERFACE_INCLUDE_DIRECTORIES)
  try_compile(RVPROF_SPIKE_FITS ${CMAKE_CURRENT_BINARY_DIR}/trial SOURCES ${sources}
    CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${own_headers};${headers}" OUTPUT_VARIABLE errors)
  if(NOT RVPROF_SPIKE_FITS)
    file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/trial.log "${errors}")
    message(WARNING "No Spike plugin: it does not compile with the headers in ${headers}. "
      "See ${CMAKE_CURRENT_BINARY_DIR}/trial.log")
    return()
  endif()
  set(RVPROF_SPIKE_HEADERS_THAT_FIT ${headers} CACHE INTERNAL "")
endif()
message(STATUS "Spike plugin: for ${spike}")

add_library(rvprof_spike MODULE ${sources})
target_include_directories(rvprof_spike SYSTEM PRIVATE ${headers})
target_link_libraries(rvprof_spike PRIVATE rvprof_static rvprof_internal)
# pip's Spike uses libstdc++'s old, smaller std::string, which shows in its symbols as `Ss`.
execute_process(COMMAND ${CMAKE_NM} -D ${headers}/../bin/spike OUTPUT_VARIABLE symbols ERROR_QUIET)
if(symbols MATCHES "_ZN6htif_tC1ERKSt6vectorISs")
  target_compile_definitions(rvprof_spike PRIVATE _GLIBCXX_USE_CXX11_ABI=0)
endif()
# In C++, -Wshadow objects to C's habit of giving a struct and a function one name.
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -Wno-shadow)
# Spike loads it into the global namespace, where another extension may bring its own librvprof.
target_link_options(rvprof_spike PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(rvprof_spike PROPERTIES
  CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
