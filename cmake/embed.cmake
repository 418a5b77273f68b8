# Gives a target the header "embedded/<target>.h", in which a text file such as call.py is embedded::call_py.
function(stockade_embed target)
  set(header "#pragma once\n#include <string_view>\n// NOLINTBEGIN\nnamespace stockade::embedded {\n")
  foreach(path IN LISTS ARGN)
    file(READ ${path} text)
    cmake_path(GET path FILENAME file)
    string(MAKE_C_IDENTIFIER ${file} name)
    string(APPEND header "constexpr std::string_view ${name} = R\"embedded(${text})embedded\";\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  endforeach()
  string(APPEND header "}\n// NOLINTEND\n")

  # Copied only if it differs, so that nothing is built again without need.
  set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded/${target}.h)
  file(WRITE ${output}.new "${header}")
  file(COPY_FILE ${output}.new ${output} ONLY_IF_DIFFERENT)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
