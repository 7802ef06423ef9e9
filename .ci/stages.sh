# shellcheck shell=bash
# The stages of .ci/run. Each starts in its own copy of the checkout, and fails at the first
# command that does. $root is the real checkout, and $here a folder of the stage's own.

# The longest come first, so that the cores finish together.
STAGES=(external sanitizers readme oldest newest free-threaded lint fuzz packages cross)

SYSTEM_PACKAGES=(
    ccache chromium clang fonts-dejavu-core libclang-rt-14-dev libsimde-dev
    qemu-user valgrind gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-mingw-w64-x86-64
)
EXTERNAL_PACKAGES=(
    ai-edge-litert 'dask[array]' distributed h5py huggingface_hub ipykernel jax matplotlib
    ml_dtypes nbclient nbformat ndindex onnx onnxruntime opencv-python-headless openvino pillow
    psutil safetensors scikit-image tensorflow-cpu threadpoolctl torch zarr
)
PINNED_NUMPY=numpy==2.4.6
OLDEST_NUMPY='numpy==1.26.*'
NEWEST_PYTHON=3.15
NEWEST_FREE_THREADED_PYTHON=3.14

# For downloads only: a test that fails is never tried again.
retry() { "$@" || { sleep 10 && "$@"; } || { sleep 60 && "$@"; }; }

install() { retry python -m pip install --quiet --no-compile "$@"; }

# Activates the stage's virtual environment, or the one named, and makes it if it is not there.
enter_environment() {
    local folder=$here/${1:-env}
    [[ -x $folder/bin/pip ]] || "${2:-python3}" -m venv "$folder"
    # shellcheck source=/dev/null
    source "$folder/bin/activate"
}

enter_fresh_environment() {
    rm -rf "${here:?}/$1"
    enter_environment "$1"
}

# Installs a program and what it needs in $here/NAME.
from_conda_forge() {
    [[ -x $here/$1/bin/$1 ]] ||
        retry micromamba create --quiet --yes --root-prefix "$here/conda" --prefix "$here/$1" \
            --override-channels --channel conda-forge "$1$2"
}

enter_conda_python() {
    from_conda_forge python "$1"
    enter_environment env "$here/python/bin/python"
}

show_versions() {
    python -c 'import sys, numpy, pyslice
print("Python", sys.version, "with NumPy", numpy.__version__)
pyslice.show_config()'
}

plain_tests() {
    show_versions
    python -m pytest -m 'not external'
}

# The README's two commands, with no framework installed.
stage_readme() {
    local command
    enter_fresh_environment env
    for command in 'pip install -e ".[test]" && python examples/quickstart.py' 'python -m pytest'; do
        grep -F -- "$command" README.md
        bash -c "$command"
    done
}

# Everything that needs a framework, a model, a tool or the outside cases.
stage_external() {
    enter_environment paddle
    install paddlepaddle setuptools "$PINNED_NUMPY" pytest hypothesis
    export PYSLICE_TEST_PADDLE_PYTHON=$VIRTUAL_ENV/bin/python
    enter_environment
    install --editable '.[test]' "$PINNED_NUMPY" "${EXTERNAL_PACKAGES[@]}"
    export PYSLICE_TEST_CASES=${PYSLICE_TEST_CASES:-$root/../shared/cases}
    export ORT_DISABLE_TELEMETRY=1
    show_versions
    PYSLICE_TEST_EXTERNAL=1 python -m pytest -m external
}

# The oldest NumPy, built by clang. The install is not editable, so the sources in the current
# folder hide the package, and must find its extension.
stage_oldest() {
    enter_environment
    CC=clang install '.[test]' "$OLDEST_NUMPY"
    python examples/quickstart.py
    plain_tests
}

stage_newest() {
    enter_conda_python "=$NEWEST_PYTHON.*=*_cp${NEWEST_PYTHON/./}"
    install --editable '.[test]'
    plain_tests
}

stage_free_threaded() {
    local version=$NEWEST_FREE_THREADED_PYTHON
    enter_conda_python "=$version.*=*_cp${version/./}t"
    install --editable '.[test]'
    python -W error -c 'import sys, pyslice; assert not sys._is_gil_enabled()'
    plain_tests
}

# Builds the extension in place under AddressSanitizer, UndefinedBehaviorSanitizer and whichever
# others are given. Python's own flags have -fwrapv, which would hide signed overflow.
build_sanitized() {
    local sanitizers=-fsanitize=address,undefined${1:+,$1}
    CC=clang LDFLAGS=$sanitizers \
        CFLAGS="-O1 -gline-tables-only -fno-wrapv -UNDEBUG $sanitizers -fno-sanitize-recover=all" \
        install --editable '.[test]' "$PINNED_NUMPY"
    nm --dynamic pyslice/_pyslice.*.so >"$here/symbols"
    grep -q __asan_report_store "$here/symbols"
    grep -q __ubsan_handle_add_overflow_abort "$here/symbols"
    # CPython keeps memory at exit; tests/faults looks for leaks instead.
    export ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:abort_on_error=1
    export UBSAN_OPTIONS=print_stacktrace=1:abort_on_error=1 PYTHONMALLOC=malloc
}

stage_sanitizers() {
    enter_environment
    build_sanitized
    # NumPy throws C++ exceptions, whose library the sanitizer must see when it starts.
    local preload
    preload="$(clang -print-file-name=libclang_rt.asan-x86_64.so) libstdc++.so.6"
    LD_PRELOAD=$preload python -m pytest -m 'not external' --capture=sys
}

stage_lint() {
    enter_environment
    install ruff clang-format clang-tidy mypy --editable '.[test]' "$PINNED_NUMPY"
    local sources headers includes stubs status=0
    mapfile -t sources < <(find . -name '*.c' -not -path './build/*' | sort)
    mapfile -t headers < <(find . -name '*.h' -not -path './build/*' | sort)
    mapfile -t includes < <(python -c 'import numpy, sysconfig
print("-isystem", sysconfig.get_path("include"), "-isystem", numpy.get_include(), sep="\n")')
    mapfile -t stubs < <(basename -s .pyi pyslice/*.pyi)
    # For the C suite that the tests of the vectors compile.
    pyslice vectors onnx.Slice --cases 3 -o "$here/slice.h"
    pyslice vectors tf.SplitV --cases 3 -o "$here/split.h"
    includes+=(-isystem "$here")
    # All of them run, so that one pass shows every finding.
    ruff check --output-format concise || status=1
    ruff format --check --output-format concise || status=1
    clang-format --dry-run --Werror "${sources[@]}" "${headers[@]}" || status=1
    mypy || status=1
    python -m mypy.stubtest --concise --mypy-config-file pyproject.toml \
        --allowlist .ci/stubtest-allowlist.txt "${stubs[@]/#/pyslice.}" || status=1
    printf '%s\n' "${sources[@]}" | xargs -P "$(nproc)" -I FILE clang-tidy --quiet FILE -- \
        -std=c11 -Icsrc -Icsrc/include -fno-caret-diagnostics "${includes[@]}" || status=1
    return "$status"
}

stage_fuzz() {
    enter_environment
    install atheris
    build_sanitized fuzzer-no-link
    python -m tests.fuzz core --runs 25000 --seed 1
    python -m tests.fuzz parsers --runs 10000 --seed 1
}

# Each form of the package, installed in a fresh environment and used away from the checkout.
stage_packages() {
    enter_environment
    install build auditwheel
    rm -rf "$here/dist"
    retry python -m build --outdir "$here/dist" >"$here/build.log" # the wheel from the sdist
    auditwheel show "$here"/dist/*.whl
    from_conda_forge patchelf '>=0.15' # Debian 12's is too old for auditwheel
    PATH=$here/patchelf/bin:$PATH auditwheel repair --wheel-dir "$here/dist/repaired" "$here"/dist/*.whl
    python .ci/check_packages.py "$here"/dist/*.tar.gz "$here"/dist/repaired/*.whl
    cp examples/quickstart.py "$here"
    cd "$here" || return
    mv pyslice dist/checkout
    local package
    for package in dist/*.tar.gz dist/repaired/*.whl "git+file://$root"; do
        echo "Installing $package"
        deactivate
        enter_fresh_environment user
        install "$package"
        python quickstart.py
        pyslice explain '1:, ::-1' --shape 4,5
    done
}

# The core alone, with no Python: for Windows, for 64-bit Arm, and with both native compilers.
stage_cross() {
    local compiler sources
    mapfile -t sources < <(find csrc -name '*.c' -not -path 'csrc/python/*' | sort)
    for compiler in x86_64-w64-mingw32-gcc aarch64-linux-gnu-gcc; do
        "$compiler" -std=c11 -O2 -Wall -Wextra -Werror -Icsrc -Icsrc/include -fPIC -shared \
            -Wl,--no-undefined "${sources[@]}" -o "$here/$compiler.core"
        echo "$compiler built and linked ${#sources[@]} files"
    done
}
