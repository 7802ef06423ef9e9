"""Checks ONNX's ops in tract. Needs `pip install tract onnx`."""

import tempfile

import checks
import onnx
import tract


def run(model, feed):
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        onnx.save(model, file.name)
        runnable = tract.onnx().load(file.name).into_model().into_runnable()
    return [y.to_numpy() for y in runnable.run(list(feed.values()))]


if __name__ == "__main__":
    # tract needs a name or a number for each dim.
    checks.run_onnx(run, dims=["static", "named"], isolate=True, budget=60)
