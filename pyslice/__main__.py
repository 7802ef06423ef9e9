"""`python -m pyslice` is the `pyslice` command."""

import sys

from pyslice._cli import main

if __name__ == "__main__":
    sys.exit(main())
