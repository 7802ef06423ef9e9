"""Random values that favour the edges, for the recipes in cases.py."""

import itertools
import random

INT32_MAX, INT64_MAX = 2**31 - 1, 2**63 - 1
LIMITS_32 = [INT32_MAX, INT32_MAX - 1, -INT32_MAX, -INT32_MAX - 1]
LIMITS_64 = [INT32_MAX + 1, -INT32_MAX - 2, 2**32, 2**32 + 1, INT64_MAX - 1, -INT64_MAX]
LIMITS_64 += [INT64_MAX, -INT64_MAX - 1] * 2


class Draw(random.Random):
    """The source of one case. Only a faulty one gets invalid arguments on purpose."""

    def __init__(self, seed, may_be_wide):
        super().__init__(seed)
        self.wide = may_be_wide and self.chance(0.7)
        self.limits = LIMITS_32 + LIMITS_64 * self.wide
        self.faulty = self.chance(0.25)
        self.shape = self.any_shape()

    def any_shape(self):
        rank = self.choices(range(6), [1, 7, 7, 5, 2, 1])[0]
        return [self.length(longest=7 if rank < 4 else 3) for _ in range(rank)]

    @property
    def rank(self):
        return len(self.shape)

    def chance(self, probability):
        return self.random() < probability

    def fault(self, probability=0.15):
        return self.faulty and self.chance(probability)

    def length(self, longest):
        return 0 if self.chance(0.04) else self.randint(1, longest)

    def length_of(self, axis):
        return self.shape[axis] if -self.rank <= axis < self.rank else 3

    def bound(self, length):
        if self.chance(0.2):
            return self.choice(self.limits)
        if self.chance(0.6):
            return self.choice([-length - 1, -length, -1, 0, length - 1, length, length + 1])
        return self.randint(-length - 3, length + 3)

    def step(self, backward=True):
        if self.fault(0.1):
            return self.choice([0, -1])
        if self.chance(0.03):
            return self.choice([limit for limit in self.limits if backward or limit > 0])
        return self.choice([1, 1, 1, 2, 3, 7] + [-1, -1, -1, -2, -3] * backward)

    def range(self, length, step=1):
        """Bounds that usually take something."""
        for _ in range(1 if self.chance(0.2) else 20):
            start, stop = self.bound(length), self.bound(length)
            if range(length)[start : stop : step or 1]:
                break
        return start, stop

    def index(self, length):
        return self.bound(length) if self.fault(0.5) else self.randint(-length, max(length - 1, 0))

    def start_and_size(self, length):
        """A start and a size that fit, unless faulty."""
        slack = 1 if length and self.chance(0.85) else 0
        start = self.randint(0, length - slack)
        size = self.choice([length - start, self.randint(slack, length - start)])
        return (
            self.bound(length) if self.fault() else start,
            self.bound(length) if self.fault() else size,
        )

    def spell(self, axis, rank):
        if self.fault(0.1):
            return self.choice([rank, -rank - 1, rank + 1, INT32_MAX, -INT32_MAX - 1])
        return axis - rank if self.chance(0.35) else axis

    def axis(self, rank=None):
        rank = self.rank if rank is None else rank
        return self.spell(self.randrange(rank), rank) if rank else self.choice([0, -1])

    def axes(self, rank=None, count=None):
        rank = self.rank if rank is None else rank
        if count is None:
            count = 0 if self.chance(0.05) else self.randint(min(1, rank), rank)
        axes = self.sample(range(rank), count)
        if axes and self.fault(0.3):
            axes.append(self.choice(axes))
        if not rank and self.chance(0.5):
            return [self.axis(0)]
        return [self.spell(axis, rank) for axis in axes]

    def miscount(self, values):
        """The list, or now and then one of another length."""
        if not self.fault(0.06):
            return list(values)
        return list(values[:-1]) if values and self.chance(0.5) else [*values, 1]

    def sizes(self, length, rest=False):
        """Sizes that total `length`, unless faulty."""
        points = sorted(self.randint(0, length) for _ in range(self.randint(0, 3)))
        sizes = [stop - start for start, stop in itertools.pairwise([0, *points, length])]
        if self.chance(0.3 if rest else 0.02):
            sizes[self.randrange(len(sizes))] = -1
        if self.fault(0.5):
            sizes[self.randrange(len(sizes))] = self.bound(length)
        return [] if self.fault(0.05) else sizes

    def count(self, length, divides=True):
        if self.fault(0.3):
            return self.randint(-1, length + 2)
        counts = range(1, length + 3)
        return self.choice([count for count in counts if not divides or length % count == 0])
