# The package holds sources, which are compiled with the compiler and flags of whoever finds it.
if(NOT TARGET pyslice::pyslice)
  add_subdirectory("${CMAKE_CURRENT_LIST_DIR}/.." "${CMAKE_BINARY_DIR}/_pyslice" EXCLUDE_FROM_ALL)
endif()
