# Tests the C library's own calls, in a project that gets pyslice in every way at once.
# .ci/library.sh builds it.
cmake_minimum_required(VERSION 3.20)
project(library_test LANGUAGES CXX)

function(find_in_a_function)
  find_package(pyslice "${PYTHON_PACKAGE_VERSION}" EXACT REQUIRED)
endfunction()
find_in_a_function()
find_package(pyslice REQUIRED)
add_subdirectory(../../csrc again)

# A request that fails clears pyslice_DIR.
set(found_at "${pyslice_DIR}")
function(expect_request request expected)
  find_package(pyslice "${request}" QUIET NO_DEFAULT_PATH PATHS "${found_at}")
  if(NOT pyslice_FOUND EQUAL expected)
    message(SEND_ERROR "asked for ${request}, and pyslice_FOUND is ${pyslice_FOUND}")
  endif()
endfunction()
expect_request(99 0)
expect_request(0.0.1...0.0.2 0)
expect_request("0.0.1...<${pyslice_VERSION}" 0)
expect_request("0.0.1...${pyslice_VERSION}" 1)
expect_request(0.0.1 1)

find_package(GTest REQUIRED)
add_executable(oracle_test oracle_test.cc)
target_compile_features(oracle_test PRIVATE cxx_std_17)
target_link_libraries(oracle_test PRIVATE pyslice::pyslice GTest::gtest_main)
