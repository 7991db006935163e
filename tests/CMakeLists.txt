pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(RVPROF_PYTHON ${PROJECT_SOURCE_DIR}/.venv/bin/python CACHE FILEPATH
  "A Python with tests/requirements.txt installed")

# Each unit test runs twice: on the library as it ships, and under ASan and UBSan.
file(GLOB reader_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/host/readers/*.c)
file(GLOB helper_sources CONFIGURE_DEPENDS unit/helpers/*.c)
get_target_property(library_sources rvprof_objects SOURCES)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)

add_library(unit_plain STATIC $<TARGET_OBJECTS:rvprof_objects> ${reader_sources} ${helper_sources})
add_library(unit_sanitized STATIC ${library_sources} ${reader_sources} ${helper_sources})
target_compile_options(unit_sanitized PUBLIC ${sanitizers} -O1)
target_link_options(unit_sanitized PUBLIC ${sanitizers})

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(variant plain sanitized)
  target_link_libraries(unit_${variant} PUBLIC rvprof_internal PkgConfig::CMOCKA)
  target_include_directories(unit_${variant} PUBLIC unit)
  target_compile_definitions(unit_${variant} PUBLIC FIXTURES="${PROJECT_SOURCE_DIR}/fixtures")
  foreach(source ${unit_tests})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name}_${variant} ${source})
    target_link_libraries(${name}_${variant} PRIVATE unit_${variant})
    set_target_properties(${name}_${variant} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME ${name}_${variant} COMMAND ${name}_${variant})
  endforeach()
endforeach()
set_tests_properties(test_wild_programs_sanitized test_properties_sanitized PROPERTIES LABELS slow)

# Only slow tests run these, and they are a third of the build.
add_subdirectory(faults EXCLUDE_FROM_ALL)
add_subdirectory(threads EXCLUDE_FROM_ALL)
add_custom_target(slow_test_programs)
add_dependencies(slow_test_programs faults rvprof-live-breakable live_tsan models_tsan)

add_subdirectory(fuzz)

# These let Python tests question hook/image and hook/isa, under the sanitizers.
foreach(probe image_probe decode_probe)
  add_executable(${probe} probes/${probe}.c)
  target_link_libraries(${probe} PRIVATE unit_sanitized)
  set_target_properties(${probe} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

function(add_pytest name source marks)
  add_test(NAME ${name} COMMAND ${RVPROF_PYTHON} -m pytest ${source} -m ${marks}
    --build=${PROJECT_BINARY_DIR} --basetemp=${CMAKE_CURRENT_BINARY_DIR}/${name}.tmp
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ${ARGN})
endfunction()

# A file's tests with pytest.mark.slow become a second CTest test, which `./dev test` leaves out.
file(GLOB system_tests CONFIGURE_DEPENDS test_*.py)
foreach(source ${system_tests})
  get_filename_component(name ${source} NAME_WE)
  add_pytest(${name} ${source} "not slow" TIMEOUT 900)
  file(STRINGS ${source} slow_marks REGEX "mark\\.slow")
  if(slow_marks)
    add_pytest(${name}_slow ${source} slow TIMEOUT 2700 LABELS slow)
  endif()
endforeach()
