"""A photograph and a model's weights, on the vector kernels and the thread pool."""

import functools

import numpy as np
import pytest

import pyslice as ps
from pyslice import _pyslice
from tests.support import needs

pytestmark = pytest.mark.external
assert_equal = functools.partial(np.testing.assert_array_equal, strict=True)


@pytest.fixture(autouse=True, params=[0, 4096], ids=["as shipped", "threads forced"])
def fast_path(request):
    if _pyslice.get_isa() == "portable":
        needs.missing("a CPU with vector instructions")
    threads = ps.get_num_threads()
    ps.set_num_threads(max(threads, 2))
    _pyslice.force_large_paths(request.param)
    yield
    _pyslice.force_large_paths(0)
    ps.set_num_threads(threads)


def test_a_photograph_is_cropped_mirrored_and_turned_to_bgr():
    photo = needs.module("skimage.data").retina()
    crop = ps.slice(photo, [101, 53, 0], [1200, 1301, -1], copy=True)
    assert_equal(crop, photo[101:1301, 53:1354])
    mirrored = ps.torch.Flip([1])(crop, copy=True)
    assert_equal(mirrored, crop[:, ::-1])
    assert_equal(ps.index[..., ::-1](mirrored, copy=True), mirrored[..., ::-1])
    all_three = ps.index[101:1301, 53:1354].then(ps.torch.Flip([1, 2]))
    assert_equal(all_three(photo, copy=True), photo[101:1301, 1353:52:-1, ::-1])


def test_fused_attention_weights_are_split_and_put_back():
    path = needs.model_file("distilbert/distilgpt2", "model.safetensors")
    with needs.module("safetensors").safe_open(path, "np") as weights:
        fused = [weights.get_tensor(f"transformer.h.{i}.attn.c_attn.weight") for i in range(6)]
    for weight in fused:
        qkv = ps.split_v(weight, [768, 768, 768], axis=1, copy=True)
        for found, expected in zip(qkv, np.split(weight, 3, axis=1), strict=True):
            assert_equal(found, expected)
        back = ps.split_v_grad(qkv, weight.shape, [768, 768, 768], axis=1)
        assert_equal(back, weight)
