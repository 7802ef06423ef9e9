"""Records version 2 of ops and dims, which holds expressions. Never rewrite its files."""

import gzip
import json
import pickle
import sys
from pathlib import Path

import pyslice as ps
from tests.support import expressions as ex


def write(folder):
    drawn = [*ex.drawn(0, ex.KINDS), *ex.drawn(0, 10, chains=True)]
    steps = [each for each, _ in drawn] + [[("numpy", "Index", {"index": ":, a:a + b"})]]
    ops = [ex.op_of(each) for each in steps[:-1]] + [ps.numpy.Index(":, a:a + b; a=0:9")]
    dims = {
        text: ps.numpy.Index(text).shape(("n",))[0] for text in ("-a:", "a:b:2", ":n % (a + 1)")
    }
    verdict = ps.equivalent(ps.numpy.Index("-a:"), ps.numpy.Index("n - a:"), ("n",))
    files = {
        "ops.json": json.dumps(
            [[s, op.to_dict()] for s, op in zip(steps, ops, strict=True)]
        ).encode(),
        "expressions.pickle": pickle.dumps((ops, dims, verdict), 4),
    }
    for name, content in files.items():
        (folder / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
