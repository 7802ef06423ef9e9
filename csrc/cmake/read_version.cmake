# Sets the variable that `result` names to the version in the header, such as 1.2.3.
function(pyslice_read_version result)
  file(STRINGS "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../include/pyslice/version.h" defines
    REGEX "^#define PYSLICE_VERSION_(MAJOR|MINOR|PATCH) ")
  string(REGEX MATCHALL "[0-9]+" numbers "${defines}")
  list(JOIN numbers "." version)
  set(${result} "${version}" PARENT_SCOPE)
endfunction()
