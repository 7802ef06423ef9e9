"""Times the reasoning on dynamic shapes: `python -m benchmarks.reasoning`."""

import timeit

import pyslice as ps

SHAPE = ("batch", "seq", 768)
CALLS = [
    "ps.equivalent(ps.index[:, 1:].then(ps.index[:, ::-1]), ps.index[:, :0:-1], SHAPE)",
    "ps.equivalent(ps.index[:, -9::-1], ps.onnx.Slice([-9], [-(2**63)], [1], [-1]), SHAPE)",
    "ps.equivalent(ps.index[:, 2**62 :: 3], ps.index[:, 2**62 :].then(ps.index[:, ::3]), SHAPE)",
    "ps.equivalent(ps.tf.Split(3, 1), ps.torch.Chunk(3, 1), SHAPE, refusals=False)",
    "ps.equivalent(ps.torch.Unbind(1), ps.torch.Split(1, 1).then(ps.index[:, 0]), SHAPE)",
    "ps.equivalent(ps.index[..., 1:], ps.torch.Slice(-1, 1), None)",
    "ps.index[:, 5:].shape(SHAPE)",
    "ps.index[:, 2].requires(SHAPE)",
    "ps.index[:, -3:].then(ps.index[:, :2]).simplify(SHAPE)",
]


# Each gets new names in each round, since the answers for old ones are cached.
EXPRESSION_CALLS = [
    'ps.index["past:past + seq"].shape(("total",))',
    'ps.torch.Narrow(0, "total - seq", "seq").requires(("total",))',
    'ps.equivalent(ps.index[":seq - 5"], ps.index[":max(seq - 5, 0)"], ("seq",))',
    'ps.index["past:past + seq"].to("onnx", ("total",))',
]


def main() -> None:
    print("| Call | Time |\n|---|---|")
    for call in CALLS:
        rounds = timeit.repeat(call, number=200, repeat=9, globals={"ps": ps, "SHAPE": SHAPE})
        print(f"| `{call}` | {min(rounds) / 200 * 1e6:.0f} µs |")
    for call in EXPRESSION_CALLS:
        renamed = (call.replace("seq", f"seq{round_}") for round_ in range(9))
        best = min(timeit.timeit(each, number=1, globals={"ps": ps}) for each in renamed)
        print(f"| `{call}` | {best * 1e3:.1f} ms |")


if __name__ == "__main__":
    main()
