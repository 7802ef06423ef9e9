"""Records ops of version 2 that typed text cannot make as they are stored. Never rewrite its file.

It was run with pyslice 0.1.0.
"""

import gzip
import json
import pickle
import sys
from pathlib import Path

import pyslice as ps

NAMES = ["none", "NULL", "true", "ellipsis", "1:", "x:0", "-1", "None", "`a`", "a\u00a0\u2212b"]


def write(folder):
    dims = [ps.Dim(0, None, name=name) for name in NAMES]
    ops = [op for d in dims for op in (ps.index[d], ps.index[:d], ps.tf.Slice([d], [d + 1]))]
    ops.append(ps.Chain([ps.index[f"a{i}:"] for i in range(257)]))
    ops.append(ps.tf.SplitV(["k"] * 4097))
    stored = pickle.dumps((ops, json.dumps([op.to_dict() for op in ops])), 4)
    (folder / "names.pickle.gz").write_bytes(gzip.compress(stored, mtime=0))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
