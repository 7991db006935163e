# What `cmake --install` and CPack deliver. Nothing installed holds the prefix, so it can be moved.
include(CMakePackageConfigHelpers)

set(svdir ${CMAKE_INSTALL_DATADIR}/rvprof/sv)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/rvprof)

install(TARGETS rvprof_shared rvprof_static EXPORT rvprof
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS rvprof rvprof-live)
if(TARGET rvprof_spike)
  install(TARGETS rvprof_spike LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
if(TARGET rvprof_vpi)
  install(TARGETS rvprof_vpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(FILES hook/include/rvprof.h TYPE INCLUDE)
file(GLOB harness_files CONFIGURE_DEPENDS rtl_harness/*.sv rtl_harness/*.v rtl_harness/*.core)
install(FILES ${harness_files} DESTINATION ${svdir})
# bash-completion loads the file that has the command's name.
foreach(program rvprof rvprof-live)
  install(FILES host/terminal/completion.bash RENAME ${program}
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md TYPE DOC)
install(DIRECTORY examples/cocotb DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples
  PATTERN __pycache__ EXCLUDE)

install(EXPORT rvprof NAMESPACE rvprof:: FILE rvprof-targets.cmake DESTINATION ${package_dir})
configure_package_config_file(cmake/rvprof-config.cmake.in rvprof-config.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS svdir NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(rvprof-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/rvprof-config.cmake
  ${PROJECT_BINARY_DIR}/rvprof-config-version.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pc_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_prefix ${pc_prefix})
foreach(folder LIBDIR INCLUDEDIR DATADIR)
  file(RELATIVE_PATH pc_${folder} ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_${folder}})
endforeach()
list(JOIN RVPROF_DEPENDENCY_NAMES " -l" pc_dependencies)
configure_file(cmake/rvprof.pc.in rvprof.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/rvprof.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_VENDOR rvprof)
set(CPACK_PACKAGE_CONTACT rvprof CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION "Counts every retired instruction of a Verilator or Spike simulation
against its call stack, in fixed memory and without storing a trace.")
set(CPACK_PACKAGE_FILE_NAME rvprof-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "binutils-riscv64-unknown-elf, verilator")
include(CPack)
