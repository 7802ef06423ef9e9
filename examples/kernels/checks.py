"""Runs an adapter's checks: all of them, or those named on the command line."""

import sys

import pyslice as ps


def run(checks, check=ps.testing.check, **shared):
    """`checks` maps a name to a kernel, a constructor, and the options beside the shared ones."""
    failed = False
    for name in sys.argv[1:] or checks:
        kernel, constructor, options = checks[name]
        print(f"== {name}", flush=True)
        try:
            print(check(kernel, constructor, **shared | options))
        except ps.testing.CheckError as error:
            print(error)
            failed = True
    sys.exit(failed)


def run_onnx(back_end, **options):
    """Check a back end on each of ONNX's ops that gives tensors."""
    names = ("Slice", "Split", "Squeeze", "Unsqueeze")
    checks = {name: (back_end, getattr(ps.onnx, name), {}) for name in names}
    run(checks, ps.testing.check_onnx, **options)
