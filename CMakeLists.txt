cmake_minimum_required(VERSION 3.22)
project(rvprof VERSION 0.2.0 LANGUAGES C
  DESCRIPTION "Exact call-stack profiler for RISC-V simulations")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
option(RVPROF_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/Dependencies.cmake)

# Where an installed rvprof-live finds the Spike plugin. A parent project installs neither.
set(libdir_from_bindir .)
if(PROJECT_IS_TOP_LEVEL)
  include(GNUInstallDirs)
  file(RELATIVE_PATH libdir_from_bindir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
endif()

# What all of rvprof's own C code is compiled with. Includes are written from hook/ or host/.
add_library(rvprof_internal INTERFACE)
target_include_directories(rvprof_internal INTERFACE hook hook/include host)
target_compile_definitions(rvprof_internal INTERFACE
  _GNU_SOURCE RVPROF_VERSION="${PROJECT_VERSION}" RVPROF_LIBDIR_FROM_BINDIR="${libdir_from_bindir}")
target_compile_options(rvprof_internal INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2
  $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes -Wmissing-prototypes>
  $<$<BOOL:${RVPROF_WERROR}>:-Werror>
  $<$<CONFIG:>:-O2>) # A parent project with no build type still wants a fast profiler.
target_link_libraries(rvprof_internal INTERFACE ${RVPROF_DEPENDENCIES})

add_subdirectory(hook)
add_subdirectory(host)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(rtl_harness/vpi)
  add_subdirectory(bench)
  include(cmake/ManPages.cmake)
  include(cmake/Install.cmake)
  option(BUILD_TESTING "Build the tests, which need what ./dev setup installs" OFF)
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()
