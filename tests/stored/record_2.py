"""Records version 2 of cases, reports and vectors. Never rewrite version_2/."""

import gzip
import pickle
import sys
from pathlib import Path

import pyslice as ps
from pyslice.testing._objects import resolved
from pyslice.testing._vectors import c_header
from pyslice.testing._vectors.records import json_line, record

FOLDER = Path(__file__).with_name("version_2")


def header(records):
    return "".join(c_header.header(records, "numpy_split", "A sample"))


def failed_report():
    def kernel(x, begin, size):
        if x.ndim == 3:
            raise ValueError("rank 3")
        return ps.slice(x, begin, size)[..., :32768]

    extra = ps.testing.case(ps.tf.Slice([0], [40000]), (40000,))
    try:
        ps.testing.check(kernel, ps.tf.Slice, cases=30, min_rank=1, extra=[extra])
    except ps.testing.CheckError as error:
        return error.report


def write(folder):
    cases = ps.testing.cases(ps.numpy.Split, cases=60, refusals=True, thorough=True, dtypes="f4")
    cases += [ps.testing.case(ps.numpy.Split([5, 2**31]), (2**31 + 8,), "uint8")]
    records = [record(resolved(case), grad=True) for case in cases]
    files = {
        "cases.pickle": pickle.dumps(cases, 4),
        "report.pickle": pickle.dumps(failed_report(), 4),
        "numpy.Split.jsonl": "".join(map(json_line, records)).encode(),
        "numpy.Split.h": header(records).encode(),
    }
    for name, content in files.items():
        (folder / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
