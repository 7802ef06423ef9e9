"""The parsers' fuzzer starts from these valid inputs, and splices in these words."""

import sys
from pathlib import Path

from pyslice._pyslice import constructors

INDEXES = ["1:, ..., None, ::-1", "-1, 2:-9223372036854775808:-2", "()", "1_0:, None:None:+3,"]
INDEXES += ["a:a + b, -b:, ::2", "(a - 7) // 2, :max(a, b % 3) * 2; a=0:9", "`a b`:min(a // b, 3)"]
INDEXES += ["`\u22121:,\u00a0\u2026`", "```\n1:\n```", "+`1:`", "`none`:`a\nb`"]
INDEXES += ["(1 + 2:0x1f, -k)", "`INT64_MAX`:INT64_MAX, `in`"]
SHAPES = ["4,5,6", "(batch, seq, 6)", "?, 1..9, n=2..", "n, n, 1", "0, 1, 6", "()", "'a b', ..8, 6"]
SHAPES += ["k + n, n // 2, 6"]
OPS = [
    "x[1:, ..., None, ::-1][?]",
    "ps.Chain([ps.numpy.Index(index='-3:'), ps.numpy.Split([1, -1], axis=2)])",
    "ps.tf.StridedSlice([1, 0], [3, 0], [1, -1], end_mask=2, shrink_axis_mask=[1, 0])",
    "ps.tf.Slice(begin=[1, 0, 0], size=[ps.UNKNOWN, -1, 2])",
    "ps.tf.SplitV([1, -1], 2).then(ps.tf.ReverseV2([0]))",
    "ps.tflite.StridedSlice([1], [2], [1], offset=True)",
    "ps.nd4j.StridedSlice([0, 0, 0, 0, 0], [0], [3], [2])",
    "ps.migraphx.Step([0], [2]).then(ps.migraphx.Unsqueeze([1]))",
    "ps.paddle.StridedSlice([1], [-1], [-7], [-2])",
    "ps.onnx.Slice([-1], [-9223372036854775808], [1], [-1])",
    "ps.onnxruntime.Split(num_outputs=3, axis=-1)",
    "ps.torch.Narrow(1, -3, 2).then(ps.torch.Squeeze())",
    "ps.torch.Chunk(4, dim=2)",
    "ps.jax.DynamicSlice([9, -1, 0], [2, 1, 6])",
    "ps.openvino.StridedSlice([0, 1], [2, 3], begin_mask=[1], end_mask=[0, 1])",
    "ps.onnx.Slice(['n - k'], ['min(n, 2 * k); k=1:8'], [1])",
    "ps.tf.SplitV(['k // 2', -1]).then(x[-k:])",
]
LONG_CHAINS = [
    "ps.onnx.Slice([-2], [-99], [0], [-1])|n, 6|\x08",
    "x[1:, ::-1][None][0]|batch, seq|\x20",
    "ps.torch.Unsqueeze(0).then(ps.torch.Squeeze())|4, 1..9|\x20",
]
WORDS = [
    *("...", "None", "Ellipsis", "np.newaxis", "True", "UNKNOWN", "?", "::", "..", "-1", ", "),
    *(
        "ps.",
        ".then(",
        "Chain([",
        "[]",
        "=",
        "0x",
        "min(",
        "max(",
        "//",
        " % ",
        "; a=1:",
        "`",
        "INT64_MAX",
        "2147483647",
        "9223372036854775807",
    ),
    *constructors,
    *sorted({name for ops in constructors.values() for name in ops}),
]


def write_seeds(corpus, words):
    """An input's first byte picks its parser, in the order of parsers.CHECKS."""
    inputs = [b"\0" + text.encode() for text in INDEXES]
    for place, op in enumerate(OPS):
        inputs.append(b"\1" + op.encode())
        inputs.append(b"\2" + f"{op}|{SHAPES[place % len(SHAPES)]}".encode())
        inputs += [bytes([check, place, 3, 0, 0, 1]) for check in (3, 4)]
    inputs += [b"\2" + text.encode() for text in LONG_CHAINS]
    for place, data in enumerate(inputs):
        (corpus / f"seed-{place}").write_bytes(data)
    words.write_text("".join(f'"{word}"\n' for word in WORDS))


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1], "corpus"), Path(sys.argv[1], "words"))
