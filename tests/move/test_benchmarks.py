"""The benchmark runs, and checks what it times. No test here judges a time."""

import importlib.util
import subprocess
import sys

import numpy as np
import pytest

from benchmarks import jobs, peers, rows, workloads
from tests.support import needs


def run_benchmark(*options):
    command = [sys.executable, "-m", "benchmarks", "--rounds", "1", *options]
    done = subprocess.run(command, cwd=needs.ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.sweep
def test_with_numpy_alone():
    tables = ["--tables", "rows", "updates", "sums", "overhead", "inplace", "threads"]
    output = run_benchmark("--numpy-only", "--rows", "reverse", "image_to_half", *tables)
    for text in (
        "| reverse grad",
        "Casts",
        "Updates",
        "| complex64",
        "`op(x)`",
        "`accumulate` float64",
    ):
        assert text in output


@pytest.mark.sweep
def test_fused_with_numpy_alone():
    tables = ["--tables", "fused", "fused-grad", "fused-small", "fused-sweep"]
    options = ["--rows", "letterbox", "interleave", "--cases", "30", "--largest", "1"]
    output = run_benchmark("--numpy-only", *tables, *options)
    for text in ("Fused jobs:", "need PyTorch or JAX", "Plan / plain", "`def f(x): x = "):
        assert text in output


@pytest.mark.external
def test_with_every_peer(tmp_path):
    for name in ("torch", "jax", "onnxruntime", "tensorflow", "cv2", "matplotlib"):
        if not importlib.util.find_spec(name):
            needs.missing(f"the module {name}")
    chart = tmp_path / "chart.svg"
    options = [
        "--rows",
        "halve",
        "planes",
        "query_to_bfloat",
        "--tables",
        "rows",
        "updates",
        "sweep",
        "--cases",
        "5",
    ]
    assert "The ten worst" in run_benchmark(*options, "--chart", str(chart))
    for name in ("NumPy", "PyTorch", "JAX", "onnxruntime", "TensorFlow", "OpenCV", "planes grad"):
        assert name in chart.read_text()


@pytest.mark.external
@pytest.mark.parametrize("kind", [peers.NumPy, peers.Torch, peers.Jax, peers.OpenCV])
def test_each_way_to_do_a_job_agrees_with_numpy(kind):
    if not importlib.util.find_spec(kind.modules[0]):
        needs.missing(f"the module {kind.modules[0]}")
    peer = kind()
    for job in jobs.jobs():
        job.shapes = job.small_shapes
        for gradient in (False, True) if job.has_gradient else (False,):
            for idiom in peer.idioms(job, gradient):
                rows.check(job.name, peer.arrays(idiom()), job.expected(gradient))


def test_a_wrong_result_is_not_timed():
    right = np.arange(6, dtype=np.float32)
    with pytest.raises(AssertionError, match="differs from NumPy"):
        rows.check("someone", [right[::-1].copy()], [right])


def test_the_floor_counts_cache_lines():
    row = workloads.Slice("row", (10, 64), "float32", np.s_[:, :4])
    assert row.floor_bytes(gradient=False) == (10 * 64 + 10 * 16) // 2
    assert row.floor_bytes(gradient=True) == (10 * 16 + 10 * 256) // 2


def test_the_floor_of_a_job_counts_a_line_once_and_reads_no_padding():
    def way(xp, x, y):
        return xp.pad(xp.concatenate([x[:, :8], x[:, :8], y], 1), ((0, 0), (0, 32)))

    job = jobs.Job("job", "float32", [(10, 64), (10, 16)], [], [way], [])
    assert job.floor_bytes(gradient=False) == (10 * 64 + 10 * 64 + 10 * 256) // 2
    assert job.floor_bytes(gradient=True) == (10 * 128 + 10 * 256 + 10 * 64) // 2


@pytest.mark.external
def test_fused_gradients_against_autograd():
    needs.module("torch")
    output = run_benchmark("--tables", "fused-grad", "--peers", "torch", "--rows", "slide_cache")
    assert "| slide_cache grad" in output
    assert "Gradients of fused jobs" in output
