"""Holds the conditions under which a model is said to run against onnxruntime, both ways."""

import random
import re
from collections import Counter

from tests.graphs.claims import refusals
from tests.support.runtimes import session

SMALL = (0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 47, 48, 63, 64, 65)


def conditions(report):
    return [each["condition"] for each in report["requires"]]


def grid(report, samples, count):
    """Sizes that differ from a sample in one dim: 0, 1, odd, and at and past each limit.

    `count` more of them differ in every dim.
    """
    sizes = [*samples]
    for name in samples[0]:
        texts = [text for text in conditions(report) if re.search(rf"\b{name}\b", text)]
        limits = {int(number) for text in texts for number in re.findall(r"\b\d+", text)}
        least = min(samples, key=lambda sample: sum(sample.values()))
        others = sum(least.values()) - least[name] - least.get("batch", 0) * (name != "batch")
        near = {n + k for limit in limits for n in (limit, limit - others) for k in (-1, 0, 1)}
        near |= set(SMALL[:4] if name == "batch" else SMALL)
        sizes += [least | {name: n} for n in sorted(near) if n >= 0]
    rng = random.Random(0)
    for _ in range(count):
        sizes.append({k: rng.choice(SMALL[:4] if k == "batch" else SMALL) for k in samples[0]})
    return sizes


def outcomes(model, report, cases):
    """Count how the runs went, and list those that go against the conditions.

    A case is the value of each dim, and the feeds. Two kinds of run may break a condition: an
    accident that its `unless` foretells, and a run on an empty input, of which little is checked.
    """
    runtime, counts, wrong = session(model), Counter(), []
    for sizes, feeds in cases:
        broken = [each for each in report["requires"] if not eval(each["condition"], {}, sizes)]
        try:
            runtime.run(None, feeds)
        except refusals() as error:
            kind = "fails" if broken else "unsettled" if report["unsettled"] else "wrong"
            why = str(error)[-200:]
        else:
            is_excused = all(eval(each["unless"] or "False", {}, sizes) for each in broken)
            is_empty = any(not array.size for array in feeds.values())
            kind = "accident" if is_excused else "empty" if is_empty else "wrong"
            kind = kind if broken else "runs"
            why = f"it runs without {[each['condition'] for each in broken]}"
        counts[kind] += 1
        if kind == "wrong":
            wrong.append((sizes, why))
    return counts, wrong
