# Turns the pages in hook/export/page into C arrays. This happens at configure time, so that targets
# in any folder can compile the result; editing a page's file makes the build configure again.
set(RVPROF_PAGE_FOLDER ${PROJECT_SOURCE_DIR}/hook/export/page)

function(rvprof_read_page_file name result)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${RVPROF_PAGE_FOLDER}/${name})
  file(READ ${RVPROF_PAGE_FOLDER}/${name} text)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# A file's text, with each style sheet and script that it links to in the link's place.
function(rvprof_inline_page name result)
  rvprof_read_page_file(${name} page)
  string(REGEX MATCHALL "<link rel=\"stylesheet\" href=\"[^\"]+\">|<script src=\"[^\"]+\"></script>"
    links "${page}")
  foreach(link IN LISTS links)
    string(REGEX MATCH "[a-z_]+\\.(css|js)" linked "${link}")
    rvprof_read_page_file(${linked} text)
    if(linked MATCHES "css$")
      string(REPLACE "${link}" "<style>\n${text}</style>" page "${page}")
    else()
      string(REPLACE "${link}" "<script>\n${text}</script>" page "${page}")
    endif()
  endforeach()
  set(${result} "${page}" PARENT_SCOPE)
endfunction()

# Writes a C file that defines rvp_NAME_EXTENSION for each further argument. They are arrays of
# characters because ISO C promises no string literal longer than 4095.
function(rvprof_embed_pages output)
  set(source "/* Generated from hook/export/page. */\n#include \"export/html_pages.h\"\n")
  foreach(name IN LISTS ARGN)
    rvprof_inline_page(${name} page)
    string(HEX "${page}" hex)
    string(REPEAT "." 32 row)
    string(REGEX REPLACE "(${row})" "\\1\n" hex "${hex}")
    string(REGEX REPLACE "([0-9a-f][0-9a-f])" "'\\\\x\\1'," characters "${hex}")
    string(MAKE_C_IDENTIFIER "rvp_${name}" array)
    string(APPEND source "const char ${array}[] = {\n${characters}0};\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} CONTENT "${source}" @ONLY)
endfunction()
