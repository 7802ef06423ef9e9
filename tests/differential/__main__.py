"""The long run against the real frameworks. Any unexplained difference or wrong chain fails it."""

import argparse
import sys

from tests.differential import translations
from tests.differential.client import Framework
from tests.differential.runner import run
from tests.support.cases import RUNNABLE


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.differential", description=__doc__)
    parser.add_argument("dialects", nargs="*", default=RUNNABLE, help=", ".join(RUNNABLE))
    parser.add_argument("--cases", type=int, default=20_000, help="for each framework")
    parser.add_argument("--chains", type=int, default=2_000, help="translations for each")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.dialects) - set(RUNNABLE):
        parser.error(f"cannot run {', '.join(sorted(unknown))}")
    failures = 0
    for dialect in options.dialects:
        with Framework(dialect) as framework:
            print(f"{dialect} {framework.version}: {options.cases} cases", flush=True)
            report = run(framework, dialect, options.cases, options.seed)
            chains = translations.run(framework, dialect, options.chains, options.seed)
        print(f"  values: {dict(report.outcomes.most_common())}")
        print(f"  compared: {dict(report.compared.most_common())}")
        print(f"  {report.differing} differ in some respect: {dict(report.known.most_common())}")
        print(*report.unexplained, f"  unexplained: {len(report.unexplained)}", sep="\n")
        print(f"  translations run: {dict(chains.ran)}")
        print(f"  {chains.refused.total()} refused: {dict(chains.refused.most_common())}")
        print(*chains.wrong, f"  wrong: {len(chains.wrong)}", sep="\n", flush=True)
        failures += len(report.unexplained) + len(chains.wrong)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
