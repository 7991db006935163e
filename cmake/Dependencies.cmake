# Sets RVPROF_DEPENDENCIES to the libraries that librvprof links.
find_package(PkgConfig REQUIRED)
pkg_check_modules(RVPROF_PACKAGES REQUIRED IMPORTED_TARGET GLOBAL libdw libelf libcjson zlib
  libzstd)
find_library(RVPROF_IBERTY_LIBRARY iberty REQUIRED)
# Before 2.34, glibc kept threads in a library of their own.
set(RVPROF_DEPENDENCIES PkgConfig::RVPROF_PACKAGES ${RVPROF_IBERTY_LIBRARY} pthread)

# The same as plain names, for installed files, which must hold no path of the building machine.
set(RVPROF_DEPENDENCY_NAMES ${RVPROF_PACKAGES_LIBRARIES} iberty pthread)
