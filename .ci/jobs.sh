# shellcheck shell=bash disable=SC2034,SC2154
# The jobs of .ci/run. Each starts in its own copy of the checkout, and fails at the first command
# that does. $root is the real checkout, and $here a folder of the job's own.

# The longest come first, and those that can use every core last, so that the cores finish together.
# Jobs with the same build are far apart, so that the later one finds it in ccache.
JOBS=(external sanitizers newest graphs oldest windows free-threaded arm fuzz packages)
JOBS+=(macos lint readme)
BY_HAND=(windows-whole arm-whole migraphx)

EXTERNAL_PACKAGES=(
    ai-edge-litert array-api-strict 'dask[array]' distributed h5py huggingface_hub ipykernel jax
    matplotlib ml_dtypes mypy nbclient nbformat ndindex onnx onnxoptimizer onnxruntime onnxscript
    onnxslim opencv-python-headless openvino pandas pillow pip psutil safetensors scikit-image
    setuptools tensorflow-cpu threadpoolctl torch tqdm transformers xarray zarr
)
PINNED_NUMPY=numpy==2.4.6
OLDEST_NUMPY='numpy==1.26.*'
ARM_SOLVER=z3-solver==4.15.4.0 # Later ones have no aarch64 wheel for Debian 12's glibc.
# From conda-forge, whose Pythons are built with profiles, and so run the tests faster than many.
OLDEST_PYTHON=3.11
NEWEST_PYTHON=3.15
FREE_THREADED_PYTHON=3.14t

# These arrays choose the tests of each job. `readme` runs the plain tier, `newest` and `sanitizers`
# share the sweeps, and `graphs` and `external` share the external tier, so every test runs in one
# of those five. The other jobs repeat only the tests for which their build, their versions or their
# platform can make a difference.
# The plain tests that SELF_CONTAINED names check the kit's own logic or the manual, at length.
SELF_CONTAINED='test_wrong_kernels or test_real_paths or test_groups or test_causes or unseen'
SELF_CONTAINED+=' or test_reproducers or test_notebooks or test_docs or test_benchmarks'
# `sanitizers` runs the sweeps of these files, so `newest` leaves them out.
SWEPT='test_properties.py or test_sweeps.py or test_against_reference.py or test_engines.py'
SWEPT="($SWEPT or test_huge_values.py or test_simplify.py) and not (expression or fusion)"
NEWEST_TESTS=(-m 'not external' -k "(sweep and not ($SWEPT)) or not (sweep or $SELF_CONTAINED)")
GRAPHS_TESTS=(-m external tests/graphs)
EXTERNAL_TESTS=(-m external --ignore=tests/graphs)
# These tests spend their time in plain Python, and hardly use NumPy or the C code.
SKIP_PLAIN_PYTHON=(--ignore=tests/{cli,explain,graphs,proofs,terms,types} --ignore=tests/fusion/test_explain.py)
SKIP_PLAIN_PYTHON+=(--ignore-glob='tests/translation/*'{expression,libnd4j}'*')
OLDEST_TESTS=("${SKIP_PLAIN_PYTHON[@]}" --ignore-glob='tests/shapes/*expression*')
OLDEST_TESTS+=(-k "test_docs or not ($SELF_CONTAINED)")
# The kit and the manual make the same calls as the tests of the binding. The sweeps of expressions
# and of fused functions take the same paths through the C code as their plain share does.
SANITIZED_TESTS=(-m 'not external' -k 'not ((expression or fusion) and sweep)')
SANITIZED_TESTS+=("${SKIP_PLAIN_PYTHON[@]}" --ignore=tests/{testing,test_docs.py,test_docstrings.py})
SANITIZED_TESTS+=(--ignore=tests/fusion/test_{arguments,refusals}.py)
# Without the GIL, the risks lie in the binding, and wherever Python starts a thread or forks.
BINDING_TESTS=(tests/{arrays,binding,move,robustness})
THREAD_TESTS=(-k 'thread or child or isolated' "${BINDING_TESTS[@]/#/--ignore=}")
# These reach NEON, Arm's floating-point registers and the thread pool. qemu is ten times slower.
ARM_TESTS=(tests/move/test_{moves,tuning}.py tests/binding/test_float_exceptions.py)
ARM_TESTS+=('tests/move/test_casts.py::test_sums_of_hard_values[neon-f2]')
ARM_TESTS+=(tests/fusion/test_random.py::test_every_instruction_set_and_path)
# These use the extras, and need no framework but onnxruntime.
EXTRAS_TESTS=(
    -m 'not sweep' -k 'not (real_model or an_export or cluster or notebook)'
    tests/graphs/test_{audit,onnx_model,onnx_read,onnx_write}.py tests/arrays/test_dask.py
    tests/binding/test_options.py tests/shapes/test_expressions.py
    tests/testing/test_{progress,strategy,vectors_onnx}.py
    tests/testing/test_child.py::test_a_c_kernel_whose_threads_have_started_moves_to_a_fresh_interpreter
)

# A job tests in one process, because the other cores have jobs of their own.
run_tests() { python -m pytest -n 0 "$@"; }

show_versions() {
    python -c 'import sys, numpy, pyslice
print("Python", sys.version, "with NumPy", numpy.__version__)
pyslice.show_config()'
}

# Fails unless asserts are "on" or "off" in the files given, or in the extension that Python imports.
expect_asserts() {
    local expected=$1 found=off symbols
    shift
    (($#)) || set -- --dynamic "$(python -c 'import pyslice._pyslice as m; print(m.__file__)')"
    symbols=$(nm --undefined-only "$@")
    [[ $symbols != *__assert_fail* ]] || found=on
    echo "Asserts are $found, and should be $expected"
    [[ $found == "$expected" ]]
}

expect_vector_kernels() {
    python -c 'from pyslice._pyslice import list_isas
assert list_isas()[-1] != "portable", "this build has no vector kernels"'
}

# The README's two commands, with no framework installed.
job_readme() {
    local command
    python3 -m venv "$here/env"
    # shellcheck source=/dev/null
    source "$here/env/bin/activate"
    for command in 'pip install -e ".[test]" && python examples/quickstart.py' 'python -m pytest'; do
        grep -F -- "$command" README.md
        bash -c "$command" | tee "$here/printed"
    done
    if grep -E '[0-9]+ skipped' "$here/printed"; then
        echo "A plain run must skip nothing"
        return 1
    fi
    expect_asserts on
}

# With this environment a test fails, and is not skipped, if something that it needs is missing.
enter_external_environment() {
    enter_environment env
    install_pyslice --editable '.[test]' "$PINNED_NUMPY" "${EXTERNAL_PACKAGES[@]}"
    export PYSLICE_TEST_EXTERNAL=1 ORT_DISABLE_TELEMETRY=1
    export PYSLICE_TEST_CASES=${PYSLICE_TEST_CASES-$root/../shared/cases}
    show_versions
    expect_asserts on
}

# The readers, the writers and the audit of models, against real exports and onnxruntime.
job_graphs() {
    enter_external_environment
    run_tests "${GRAPHS_TESTS[@]}"
}

# Everything else that needs a framework, a model, a tool or the outside cases. Those include
# nd4j_faults.jsonl, which lies beside their folder.
job_external() {
    enter_environment paddle
    install paddlepaddle setuptools "$PINNED_NUMPY" pytest hypothesis
    export PYSLICE_TEST_PADDLE_PYTHON=$VIRTUAL_ENV/bin/python
    enter_external_environment
    run_tests "${EXTERNAL_TESTS[@]}"
}

# The real MIGraphX, which other jobs know only by the answers that this one records.
job_migraphx() {
    bash .ci/migraphx.sh "$here/migraphx"
    export PYSLICE_TEST_MIGRAPHX=$here/migraphx
    enter_environment env
    install_pyslice --editable '.[test,lint]' "$PINNED_NUMPY"
    local usr=$here/migraphx/migraphx-tree/usr
    echo tests/differential/frameworks/migraphx_driver.cc | tidy '--checks=-clang-analyzer-*' -- \
        -std=c++17 -DMIGRAPHX_HAS_EXECUTORS=0 -idirafter "$usr/include" \
        -isystem "$usr/lib/x86_64-linux-gnu/migraphx/include"
    python -m tests.differential migraphx
    PYSLICE_TEST_RECORD=$root/tests/differential/migraphx_answers.json.gz \
        run_tests -m external -k migraphx tests/differential/test_frameworks.py
}

# The wheel for Linux on x86-64, on the oldest NumPy. The install is not editable, so the sources in
# the current folder hide the package, and must find its extension.
job_oldest() {
    build_wheel linux
    enter_conda_python "$OLDEST_PYTHON"
    install_pyslice "$(echo "$here"/dist/*.whl)[test]" "$OLDEST_NUMPY"
    python examples/quickstart.py
    show_versions
    expect_asserts off
    expect_vector_kernels
    run_tests "${OLDEST_TESTS[@]}"
    test_oldest_extras
}

# Installs the lowest version of each extra that pyproject.toml allows, and tests with those.
test_oldest_extras() {
    install onnxruntime
    UV_CONSTRAINT='' install --upgrade --resolution lowest-direct --requirements pyproject.toml \
        --extra={onnx,dask,hypothesis,isolate,ml-dtypes,progress,solver}
    uv pip list | grep -E '^(numpy|onnx|dask|hypothesis|cloudpickle|ml.dtypes|tqdm|z3-solver) '
    ORT_DISABLE_TELEMETRY=1 PYSLICE_TEST_EXTERNAL=1 run_tests "${EXTRAS_TESTS[@]}"
}

# Coverage is measured here, since from 3.14 on it hardly slows Python.
job_newest() {
    enter_conda_python "$NEWEST_PYTHON"
    install_pyslice --editable '.[test,coverage]'
    python examples/quickstart.py
    show_versions
    python -m tools.coverage --keep "$here/measured" -n 0 "${NEWEST_TESTS[@]}"
    expect_asserts on --dynamic "$here"/measured/pyslice/_pyslice.*.so
}

job_free_threaded() {
    enter_conda_python "$FREE_THREADED_PYTHON"
    install_pyslice --editable '.[test]'
    python -W error -c 'import sys, pyslice; assert not sys._is_gil_enabled()'
    show_versions
    expect_asserts on
    run_tests "${BINDING_TESTS[@]}"
    run_tests "${THREAD_TESTS[@]}"
}

# One build for the tests and the fuzzer: in place, under AddressSanitizer and
# UndefinedBehaviorSanitizer, and with the fuzzer's counters, which the tests ignore.
# Python's own flags have -fwrapv, which would hide signed overflow. A seeded run of the fuzzer
# makes no use of traced comparisons.
enter_sanitized_environment() {
    local sanitizers=-fsanitize=address,undefined,fuzzer-no-link
    local options='-fno-sanitize-recover=all -fno-sanitize-coverage=trace-cmp'
    enter_conda_python "$OLDEST_PYTHON"
    CC=clang LDFLAGS=$sanitizers CFLAGS="-O1 -gline-tables-only -fno-wrapv $sanitizers $options" \
        install_pyslice --editable '.[test]' "$PINNED_NUMPY" "$@"
    nm --dynamic pyslice/_pyslice.*.so >"$here/symbols"
    grep -q __asan_report_store "$here/symbols"
    grep -q __ubsan_handle_add_overflow_abort "$here/symbols"
    expect_asserts on --dynamic pyslice/_pyslice.*.so
    # CPython keeps memory at exit; tests/robustness looks for leaks instead.
    export ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:abort_on_error=1
    export UBSAN_OPTIONS=print_stacktrace=1:abort_on_error=1 PYTHONMALLOC=malloc
}

job_sanitizers() {
    enter_sanitized_environment
    # NumPy throws C++ exceptions, whose library the sanitizer must see when it starts.
    local preload
    preload="$(clang -print-file-name=libclang_rt.asan-x86_64.so) libstdc++.so.6"
    LD_PRELOAD=$preload run_tests --capture=sys "${SANITIZED_TESTS[@]}"
}

job_fuzz() {
    enter_sanitized_environment atheris
    python -m tests.fuzz core --runs 25000 --seed 1
    expect_asserts on build/fuzz/core/csrc-*.o
    python -m tests.fuzz parsers --runs 10000 --seed 1
}

# Runs clang-tidy on each file named on standard input: tidy [OPTION...] -- [COMPILER_FLAG...]
# The analyzer takes a third of its usual number of steps in each function, as in its shallow mode.
tidy() {
    xargs -P "$(nproc)" -I FILE clang-tidy --quiet FILE "$@" -Icsrc -Icsrc/include \
        -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=75000
}

job_lint() {
    enter_environment env
    install_pyslice --editable '.[test,lint,docs]' "$PINNED_NUMPY"
    git init --quiet --initial-branch main
    git add --all
    local includes stubs status=0
    mapfile -t includes < <(python -c 'import numpy, sysconfig
print("-isystem", sysconfig.get_path("include"), "-isystem", numpy.get_include(), sep="\n")')
    mapfile -t stubs < <(basename -s .pyi pyslice/*.pyi)
    # For the C and C++ suites that the tests of the vectors compile.
    pyslice vectors onnx.Slice --cases 3 -o "$here/slice.h"
    pyslice vectors tf.SplitV --cases 3 -o "$here/split.h"
    pyslice vectors onnx.Slice --cases 3 --grad -o "$here/slice_grad.h"
    pyslice vectors numpy.Split --cases 3 --grad -o "$here/split_grad.h"
    pyslice vectors onnx.Slice --cases 3 -o "$here/onnx_slice.h"
    pyslice vectors numpy.Split --cases 3 -o "$here/numpy_split.h"
    # All of them run, so that one pass shows every finding.
    PRE_COMMIT_HOME=$here/pre-commit pre-commit run --all-files || status=1
    python -m mypy.stubtest --concise --mypy-config-file pyproject.toml \
        --allowlist .ci/stubtest-allowlist.txt "${stubs[@]/#/pyslice.}" || status=1
    NO_MKDOCS_2_WARNING=1 mkdocs build --strict || status=1
    git ls-files '*.c' | tidy -- -std=c11 "${includes[@]}" -isystem "$here" || status=1
    # MIGraphX's driver needs that library's headers, so its own job checks it.
    git ls-files '*.cc' ':!*_test.cc' ':!*/migraphx_driver.cc' | tidy -- -std=c++17 || status=1
    # The analyzer would spend minutes inside GoogleTest's macros.
    git ls-files '*_test.cc' | tidy '--checks=-clang-analyzer-*' -- -std=c++17 -isystem "$here" ||
        status=1
    return "$status"
}

# Each form of the package, installed by pip in a fresh environment and used away from the checkout.
job_packages() {
    enter_environment env
    install build uv auditwheel
    retry python -m build --installer uv --outdir "$here/dist" >"$here/build.log" # from the sdist
    auditwheel show "$here"/dist/*.whl
    from_conda_forge patchelf 'patchelf>=0.15' # Debian 12's is too old for auditwheel
    PATH=$work/conda/patchelf/bin:$PATH \
        auditwheel repair --wheel-dir "$here/dist/repaired" "$here"/dist/*.whl
    python .ci/check_packages.py "$here"/dist/*.tar.gz "$here"/dist/repaired/*.whl
    cp examples/quickstart.py "$here"
    cd "$here" || return
    mv pyslice dist/checkout
    local package
    for package in dist/*.tar.gz "git+file://$root" dist/repaired/*.whl; do
        echo "Installing $package"
        enter_environment user
        retry "$work/tools/bin/pip" --python user/bin/python install --quiet --no-compile "$package"
        python quickstart.py
        pyslice explain '1:, ::-1' --shape 4,5
        expect_asserts off
    done
    cd dist/checkout || return
    bash .ci/library.sh "$here/library"
}

# The wheel for Linux on Arm, with PyPI's aarch64 wheels, under qemu.
enter_arm_environment() {
    build_wheel arm
    enter_arm_python
    UV_CONSTRAINT='' install --only-binary :all: "$ARM_SOLVER"
    install --only-binary :all: "$here"/dist/*.whl "$PINNED_NUMPY" pytest pytest-xdist hypothesis
    show_versions
    expect_vector_kernels
}

job_arm() {
    enter_arm_environment
    run_tests "${ARM_TESTS[@]}"
}

# The plain tier, but for the tests of what qemu 7.2 itself does not do as Linux would.
job_arm_whole() {
    local unfit=(
        # It aborts or hangs if a process with several threads forks, and the child starts one.
        test_fork_with_an_idle_pool
        # It cannot map a file of 256 GiB, and it spends memory on each page that is merely mapped.
        test_a_map_larger_than_memory test_sparse_bytes_cost_only_the_pages_written
        # It refuses PR_SET_CHILD_SUBREAPER, so a process in a session of its own is not found.
        test_nothing_is_left_after_a_death test_nothing_outlives_a_caller_that_is_ended
        # It writes a core file of its own, and it has a thread of its own.
        test_output_is_neither_lost_nor_doubled test_pools_that_start_again_cast_no_doubt
    )
    local names=${unfit[*]}
    enter_arm_environment
    python examples/quickstart.py
    python -m pytest -k "not (${names// / or })"
}

# The wheel for macOS cannot run here. Its linker leaves every missing symbol to be looked up at run
# time, so this checks that only Python's own are left.
job_macos() {
    build_wheel macos
    python -m zipfile --extract "$here"/dist/*.whl "$here/wheel"
    llvm-nm-14 -m "$here"/wheel/pyslice/_pyslice.*.so >"$here/symbols"
    grep ' external _PyInit__pyslice$' "$here/symbols"
    grep -F '(undefined)' "$here/symbols" >"$here/undefined"
    if grep -vE ' __?Py|[(]from libSystem[)]' "$here/undefined"; then
        echo "Neither macOS nor Python has these symbols"
        return 1
    fi
}
