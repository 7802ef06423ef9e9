"""The names in pickles: every old one still resolves, and a new pickle holds only stable ones."""

import importlib
import io
import operator
import pickle
import pickletools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pyslice as ps
from pyslice._stored import HOMES, OLD_NAMES
from tests.stored.record_release import MODEL, X
from tests.support import needs
from tests.support.small_ops import DIALECTS

# Every private name that a pickle of commit c9c7820 or 27d23ed can hold, with its public name if it
# has one. The fixtures test what the others do. If one goes missing, add a row to OLD_NAMES.
RELEASED = {
    "_arrays.dask_grad _block": None,
    "_arrays.dask_graph _as_array": None,
    "_arrays.values ValueOverflow": None,
    "_dims _restore": None,
    "_explain Explanation": "Explanation",
    "_explain.comparison Comparison": None,
    "_explain.traps Trap": None,
    "_explain.warnings OpWarning": None,
    "_graphs.onnx_audit Audit": None,
    "_graphs.onnx_audit audit": "onnx.audit",
    "_graphs.onnx_model SlicingNode": None,
    "_graphs.onnx_model from_model": "onnx.from_model",
    "_graphs.onnx_read from_node": "onnx.from_node",
    "_graphs.onnx_write to_model": "onnx.to_model",
    "_graphs.onnx_write to_nodes": "onnx.to_nodes",
    "_graphs.tf_read from_node": "tf.from_node",
    "_graphs.torch_read from_node": "torch.from_node",
    "_index _IndexMaker": "index.__class__",
    "_interop.dask_grad _block": None,
    "_interop.dask_graph _boxed": None,
    "_library get_cmake_dir": "get_cmake_dir",
    "_library get_include": "get_include",
    "_notation.index parse_index": "testing.parse_index",
    "_pyslice clear_cache": "clear_cache",
    "_pyslice get_cache_limit": "get_cache_limit",
    "_pyslice get_num_threads": "get_num_threads",
    "_pyslice set_cache_limit": "set_cache_limit",
    "_pyslice set_num_threads": "set_num_threads",
    "_pyslice show_config": "show_config",
    "_pyslice slice": "slice",
    "_pyslice slice_grad": "slice_grad",
    "_pyslice split_v": "split_v",
    "_pyslice split_v_grad": "split_v_grad",
    "_pyslice strided_slice": "strided_slice",
    "_pyslice strided_slice_grad": "strided_slice_grad",
    "_reasoning Verdict": "Verdict",
    "_reasoning equivalent": "equivalent",
    "_shapes.reasoning equivalent": "equivalent",
    "testing._case _restore": None,
    "testing._check check": "testing.check",
    "testing._index_text parse_index": "testing.parse_index",
    "testing._strategy strategy": "testing.strategy",
    "testing._suite cases": "testing.cases",
}


def pickle_of(old):
    module, name = old.split()
    return f"cpyslice.{module}\n{name}\n.".encode()


def in_a_fresh_interpreter(code):
    subprocess.run([sys.executable, "-W", "error", "-c", code], check=True)


@pytest.mark.parametrize("old", RELEASED)
def test_a_released_name_resolves(old):
    found = pickle.loads(pickle_of(old))
    assert callable(found)
    if RELEASED[old] is not None:
        assert found is operator.attrgetter(RELEASED[old])(ps)


@pytest.mark.parametrize("loads", ["loads", "_loads"], ids=["in C", "in Python"])
@pytest.mark.parametrize(
    "old", ["_dims _restore", "_interop.dask_grad _block", "testing._index_text parse_index"]
)
def test_an_old_pickle_may_be_what_first_imports_pyslice(old, loads):
    """The three modules lay in pyslice, in a package that is gone, and in one that is not."""
    in_a_fresh_interpreter(f"import pickle; assert callable(pickle.{loads}({pickle_of(old)}))")


def test_the_table_has_only_released_names_and_hides_no_module():
    package = Path(ps.__file__).parent
    for module, names in OLD_NAMES.items():
        path = package.joinpath(*module.split(".")[1:])
        assert not path.with_suffix(".py").exists()
        assert not (path / "__init__.py").exists()
        for name, home in names.items():
            assert f"{module.removeprefix('pyslice.')} {name}" in RELEASED
            assert is_stable(*home.split(":"))


@pytest.mark.parametrize("name", HOMES)
def test_each_home_exists(name):
    assert callable(pickle.loads(pickle_of(f"_stored {name}")))


def test_an_old_error_keeps_its_classes_and_its_code():
    stored = b"cpyslice._arrays.values\nValueOverflow\n(Vwords\ntR(dVcode\nVinvalid_argument\nsb."
    error = pickle.loads(stored)
    assert isinstance(error, ps.SliceError)
    assert isinstance(error, OverflowError)
    assert (str(error), error.code) == ("words", "invalid_argument")


def test_tools_that_walk_modules_are_not_upset_by_the_stand_ins():
    in_a_fresh_interpreter("""if True:
        import importlib.util, inspect, pkgutil, pydoc, sys, pyslice
        from pyslice._stored import OLD_NAMES
        for name in OLD_NAMES:
            module = sys.modules[name]
            assert importlib.util.find_spec(name).name == name
            assert not hasattr(module, "__file__") and not hasattr(module, "anything")
            assert name in repr(module) and name in pydoc.render_doc(module)
            inspect.getmembers(module)
        inspect.getmodule(inspect.currentframe())
        pydoc.render_doc(sys.modules["pyslice._stored"])
        assert not {"pyslice._shapes", "pyslice._graphs", "pyslice.testing"} & set(sys.modules)
        listed = {each.name for each in pkgutil.iter_modules(pyslice.__path__, "pyslice.")}
        assert "pyslice.onnx" in listed and not listed & set(OLD_NAMES)
        pydoc.render_doc(pyslice)
    """)


def is_stable(module, name):
    """Return whether a pickle may hold this name for good."""
    if module == "pyslice._stored":
        return not name.startswith("_")
    return not any(part.startswith("_") for part in f"{module}.{name}".split("."))


def names_in(stored):
    """Return the module and the name of everything of pyslice's that a pickle refers to."""
    found = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            found.add((module, name))
            return super().find_class(module, name)

    Recorder(io.BytesIO(stored)).load()
    return {(module, name) for module, name in found if module.partition(".")[0] == "pyslice"}


def assert_stable(value):
    for protocol in (2, pickle.HIGHEST_PROTOCOL):
        names = names_in(pickle.dumps(value, protocol))
        assert [each for each in names if not is_stable(*each)] == []


def public_names():
    yield from [*ps.__all__, "slice"]
    for module in (*DIALECTS, "testing"):
        yield from (f"{module}.{n}" for n in importlib.import_module(f"pyslice.{module}").__all__)


def test_what_is_public_is_pickled_by_its_public_name():
    wrong = []
    for name in public_names():
        value = operator.attrgetter(name)(ps)
        stored = pickle.dumps(value)
        if (
            not all(is_stable(*each) for each in names_in(stored))
            or pickle.loads(stored) is not value
        ):
            wrong.append(name)
    assert wrong == []


def error_of(call, *args):
    with pytest.raises((ps.SliceError, ps.testing.CheckError)) as caught:
        call(*args)
    return caught.value


def failed_check():
    return error_of(lambda: ps.testing.check(lambda x, begin, size: x, ps.tf.Slice, cases=20))


N = ps.Dim(1, 9, optimals=[4], name="n")
FLIP = ps.onnx.Slice([-9], [-20], [0], [-1])
BACKWARDS = ps.onnx.Slice([-2], [-99], [0], [-1])
# Each of these begins its state with a version.
VERSIONED = {
    "range": lambda: N,
    "function of one name": lambda: ps.tf.Split(2).then(BACKWARDS).shape((N,))[0][0],
    "function of two names": lambda: ps.index["k:"].shape((N,))[0],
    "verdict": lambda: ps.equivalent(ps.index[:3], ps.index[:4], (N,)),
    "warning": lambda: FLIP.explain((5,)).warnings[0],
}
OTHERS = {
    "op": lambda: FLIP,
    "chain": lambda: ps.index["k:, ?"].then(ps.tf.Split(2)),
    "plan": lambda: FLIP.plan((5,)),
    "methods": lambda: (FLIP.native, FLIP.update, FLIP.plan((5,)).grad, N.at),
    "explanation": lambda: FLIP.explain((N + 1,), expected=(2,)),
    "comparison": lambda: FLIP.compare((N,)),
    "error": lambda: error_of(ps.index[9], X),
    "overflow": lambda: error_of(ps.index[1:].update, np.zeros(3, "int8"), 2**70),
    "untranslatable": lambda: error_of(ps.index[1:].to, "jax", ("n",)),
    "failed check": failed_check,
    "report": lambda: failed_check().report,  # with its cases, failures and groups
}


@pytest.mark.parametrize("kind", VERSIONED | OTHERS)
def test_a_new_pickle_names_nothing_that_may_move(kind):
    assert_stable((VERSIONED | OTHERS)[kind]())


@pytest.mark.parametrize("kind", VERSIONED)
def test_a_later_version_is_refused(kind):
    value = VERSIONED[kind]()
    assert pickle.loads(pickle.dumps(value)) == value
    restore, (version, *state) = value.__reduce__()
    assert type(version) is int
    assert error_of(restore, version + 1, *state).code == "unsupported_version"


@pytest.mark.parametrize("kind", ["op", "chain", "plan", "explanation", "comparison", "report"])
def test_the_other_forms_hold_a_version(kind):
    arguments = [argument for _, argument, _ in pickletools.genops(pickle.dumps(OTHERS[kind]()))]
    assert "version" in arguments


def test_a_dim_spells_the_enumerations_of_the_core_as_words():
    stored = pickle.dumps(VERSIONED["function of one name"]())
    arguments = {argument for _, argument, _ in pickletools.genops(stored)}
    assert {"equal", "rule", "clamped_inside", "keep", "closed"} <= arguments


@pytest.mark.external
def test_new_pickles_of_a_model_s_records():
    records = ps.onnx.from_model(needs.module("onnx").parser.parse_model(MODEL))
    assert_stable(records)
    assert pickle.loads(pickle.dumps(records)) == records
    restore, (version, *state) = records[0].__reduce__()
    assert error_of(restore, version + 1, *state).code == "unsupported_version"


@pytest.mark.external
def test_new_pickles_of_dask_arrays():
    x, op = needs.module("dask.array").from_array(X, chunks=3), ps.index[1:, ::-2]
    lazy = [op(x), op.grad(op(x), X.shape), op.update(x, 0), ps.index[None](x.sum())]
    assert_stable([*lazy, *op.update_grad(x, ())])
