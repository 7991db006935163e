# The man pages are made from --help, which takes programs that run on the building machine.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

set(folder ${PROJECT_BINARY_DIR}/man/man1)
set(script ${CMAKE_CURRENT_LIST_DIR}/WriteManPages.cmake)
foreach(program rvprof rvprof-live)
  add_custom_command(OUTPUT ${folder}/${program}.1 DEPENDS ${program} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${program}> -DVERSION=${PROJECT_VERSION}
      -DFOLDER=${folder} -P ${script})
endforeach()
add_custom_target(man_pages ALL DEPENDS ${folder}/rvprof.1 ${folder}/rvprof-live.1)
install(DIRECTORY ${folder} TYPE MAN)
