"""Checks ncnn's layers Crop, Slice and Flip, with packed channels. Needs `pip install ncnn`."""

import checks
import ncnn
import numpy as np

import pyslice as ps


def as_mat(x):
    """`ncnn.Mat(x).clone()` would read up to 12 bytes past the end of x."""
    mat = ncnn.Mat(*x.shape[::-1])
    np.asarray(mat)[...] = x
    return mat


def run_layer(kind, x, arrays, scalars="", outputs=1):
    """Runs a net of one layer. `arrays` maps the id of a parameter to its integers."""
    names = [f"y{number}" for number in range(outputs)]
    written = [",".join(map(str, [f"{-23300 - key}={len(v)}", *v])) for key, v in arrays.items()]
    layer = " ".join([kind, "layer", "1", str(outputs), "x", *names, *written, scalars])
    net = ncnn.Net()
    net.opt.use_vulkan_compute = False
    # These would round the values.
    net.opt.use_fp16_storage = net.opt.use_bf16_storage = False
    net.load_param_mem(f"7767517\n2 {outputs + 1}\nInput input 0 1 x\n{layer}\n")
    net.load_model(ncnn.DataReaderFromEmpty())
    with net.create_extractor() as extractor:
        extractor.input("x", as_mat(x))
        results = [extractor.extract(name) for name in names]
        if any(status for status, _ in results):
            raise RuntimeError(f"{kind} failed")
        return [np.array(y) for _, y in results]


def crop(x, starts, ends, axes, steps):
    axes = axes or range(len(starts))
    return run_layer("Crop", x, {9: starts, 10: ends, 11: axes})[0]


def split(x, split_size_or_sections, dim):
    sizes = split_size_or_sections
    return run_layer("Slice", x, {0: sizes}, f"1={dim}", len(sizes))


def split_at(x, indices_or_sections, dim):
    cuts = indices_or_sections
    return run_layer("Slice", x, {2: cuts}, f"1={dim}", len(cuts) + 1)


def flip(x, dims):
    return run_layer("Flip", x, {0: dims})[0]


def unit_steps(case):
    return case.args["starts"] and set(case.args["steps"] or [1]) == {1}


def has_list(name):
    return lambda case: isinstance(case.args[name], (list, tuple)) and len(case.args[name]) > 0


CHECKS = {
    "crop": (crop, ps.onnx.Slice, {"where": unit_steps}),
    "split": (split, ps.torch.Split, {"where": has_list("split_size_or_sections")}),
    "split_at": (split_at, ps.torch.TensorSplit, {"where": has_list("indices_or_sections")}),
    "flip": (flip, ps.torch.Flip, {"where": has_list("dims")}),
}

if __name__ == "__main__":
    limits = {"min_rank": 1, "max_rank": 4, "index_bits": 32, "empty": False}
    checks.run(CHECKS, dtypes=["float32"], timeout=5, **limits)
