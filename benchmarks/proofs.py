"""Times the proofs of the tests' catalogue of rewrites: `python -m benchmarks.proofs`."""

import statistics
import time

from tests.proofs.model_rules import REPORTED, RESHAPES
from tests.proofs.rules import Rule
from tests.proofs.xla_rules import XLA_RULES


def _seconds(rule: Rule) -> float:
    """Time one proof. It runs only once, since a second would find its terms in the caches."""
    start = time.perf_counter()
    if not rule.right_version().verdict():
        raise AssertionError(f"a rule on the shapes {rule.shapes} was refuted")
    return time.perf_counter() - start


def main() -> None:
    groups = {
        f"XLA's, at rank {rank}": {name: rule.at_rank(rank, 2) for name, rule in XLA_RULES.items()}
        for rank in (1, 2, 3, 4)
    }
    groups |= {"From models": RESHAPES, "From bug reports": REPORTED}
    RESHAPES["heads and back"].wrong_version().verdict()  # This imports the prover and Z3.
    print("| Rules | Count | Median | Slowest | Which that is |\n|---|---|---|---|---|")
    for title, rules in groups.items():
        times = {name: 1e3 * _seconds(rule) for name, rule in rules.items()}
        median, slowest = statistics.median(times.values()), max(times, key=times.__getitem__)
        print(f"| {title} | {len(times)} | {median:.0f} ms | {times[slowest]:.0f} ms | {slowest} |")


if __name__ == "__main__":
    main()
