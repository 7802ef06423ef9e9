#!/usr/bin/env bash
# Checks the C library: its headers, its symbols, and the example built both ways.
#
#   .ci/library.sh BUILD_DIR
#
# Run it from the checkout's root, in an environment that has pyslice's wheel installed.
set -euo pipefail

# The space shows that paths may have one.
build="$(realpath --canonicalize-missing "$1")/c library"
rm -rf "$build"
mkdir -p "$build"
warnings=(-Wall -Wextra -pedantic -Werror)
export CXXFLAGS="${warnings[*]} ${CXXFLAGS:-}"
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)} GTEST_BRIEF=1

fail() {
    echo "$1" >&2
    exit 1
}

# With -I, the checkout does not hide the wheel.
installed() { python -I -c "import pyslice as ps; print($1)"; }

# make_project SOURCE NAME OPTIONS...
make_project() {
    cmake -S "$1" -B "$build/$2" "${@:3}" >/dev/null
    cmake --build "$build/$2" >/dev/null
}

symbols() { nm --defined-only --extern-only --format=just-symbols "$@" | sort -u; }

echo "Each header by itself"
headers=("$(installed 'ps.get_include()')"/{,pyslice/}*.h)
[[ ${headers[0]} != "$PWD"/csrc/* ]] || fail "pyslice is not installed from a wheel"
for header in "${headers[@]}"; do
    printf '#include "%s"\n' "$header" >"$build/$(basename "$header").c"
done
for compiler in gcc clang; do
    for standard in c11 c++11 c++14 c++17 c++20; do
        "$compiler" -x "${standard%??}" -std="$standard" "${warnings[@]}" -fsyntax-only \
            -I "$(dirname "${headers[0]}")" "$build"/*.h.c
    done
    echo '#include <pyslice/testing.hpp>' | "$compiler" -x c++ -std=c++11 -fno-exceptions \
        "${warnings[@]}" -fsyntax-only -I "$(dirname "${headers[0]}")" -
done

echo "The example, with add_subdirectory"
make_project examples/cpp checkout -DPYSLICE_CHECKOUT="$PWD"
"$build/checkout/kernel_test"

echo "The example, with find_package and a Python that is not active"
cp -r examples/cpp "$build/example"
package=$(installed 'ps.get_cmake_dir()')
VIRTUAL_ENV='' PATH=/usr/bin:/bin make_project "$build/example" wheel -Dpyslice_DIR="$package" \
    -DCMAKE_BUILD_TYPE=Release
"$build/wheel/kernel_test"

echo "The library's own tests, with a shared library"
make_project tests/library tests -DBUILD_SHARED_LIBS=ON \
    -DPYTHON_PACKAGE_VERSION="$(installed ps.__version__)" \
    -DCMAKE_PREFIX_PATH="$(installed 'ps.__path__[0] + "/.."')"
"$build/tests/oracle_test"

echo "Symbols"
# After preprocessing, a name is a function's if it meets a bracket outside a typedef.
gcc -E -P -Icsrc/include csrc/include/pyslice.h | tr '\n;' ' \n' | grep -vw typedef |
    grep -oP '\bpyslice_\w+(?=\()|extern .* \Kpyslice_\w+(?=(\[\])?$)' | sort -u >"$build/declared"
symbols --dynamic "$build/tests/_pyslice/libpyslice.so" | diff "$build/declared" - ||
    fail "the shared library does not export exactly what the headers declare"
symbols "$build/checkout/pyslice/libpyslice.a" >"$build/static"
if grep -v '^pyslice_' "$build/static"; then
    fail "these symbols of the static library lack the prefix"
fi
symbols --dynamic "$(installed ps._pyslice.__file__)" |
    diff <(printf '%s\n' PyInit__pyslice pyslice_{get,set}_num_threads | sort) - ||
    fail "the extension exports other than its three functions"
echo "The shared library exports the $(wc -l <"$build/declared") names that the headers declare"
