"""Checks ONNX's ops in onnxruntime. Needs `pip install onnxruntime onnx`."""

import checks
import onnxruntime


def run(model, feed):
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feed)


if __name__ == "__main__":
    onnxruntime.set_default_logger_severity(4)
    checks.run_onnx(run)
