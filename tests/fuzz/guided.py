"""The parsers' checks under atheris, which takes libFuzzer's options."""

import sys

import atheris


def main():
    # The block spans the run, since most of pyslice is imported on first use.
    with atheris.instrument_imports(include=["pyslice"]):
        from tests.fuzz.parsers import check_input

        atheris.Setup(sys.argv, check_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
