"""The long run against the real frameworks. It fails if any difference is unexplained."""

import argparse
import sys

from tests.differential.client import Framework
from tests.differential.runner import run
from tests.support.cases import RUNNABLE


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.differential", description=__doc__)
    parser.add_argument("dialects", nargs="*", default=RUNNABLE, help=", ".join(RUNNABLE))
    parser.add_argument("--cases", type=int, default=20_000, help="for each framework")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.dialects) - set(RUNNABLE):
        parser.error(f"cannot run {', '.join(sorted(unknown))}")
    unexplained = 0
    for dialect in options.dialects:
        with Framework(dialect) as framework:
            print(f"{dialect} {framework.version}: {options.cases} cases", flush=True)
            report = run(framework, dialect, options.cases, options.seed)
        print(f"  outcomes: {dict(report.outcomes.most_common())}")
        print(f"  compared: {dict(report.compared.most_common())}")
        for title, count in report.known.most_common():
            print(f"  {count:6} known: {title}")
        print(
            *report.unexplained, f"  unexplained: {len(report.unexplained)}", sep="\n", flush=True
        )
        unexplained += len(report.unexplained)
    return 1 if unexplained else 0


if __name__ == "__main__":
    sys.exit(main())
