// Simplifies a nest of loops, and walks any range of it.
#include "tuned.h"

typedef struct {
    uint64_t magic;
    int shift;
} Divisor;

// The axes go from the innermost outwards. There are at least two.
typedef struct {
    uint8_t *to;
    const uint8_t *from;
    Unit unit;
    int64_t rank, total;
    Axis axes[MAX_RANK];
    Divisor divisors[MAX_RANK];
} Nest;

// Division by a multiply and a shift, exact for numbers below 2**31.
static Divisor divisor_of(int64_t count) {
    int shift = 0;
    while (((int64_t)1 << shift) < count) {
        shift++;
    }
    uint64_t excess = ((uint64_t)1 << shift) - count;
    return (Divisor){(excess << 32) / count + 1, shift};
}

static int64_t divide(const Nest *nest, int64_t number, int64_t axis) {
    if (nest->total > INT32_MAX) {
        return number / nest->axes[axis].count;
    }
    Divisor divisor = nest->divisors[axis];
    return (int64_t)(((number * divisor.magic >> 32) + number) >> divisor.shift);
}

static bool continues(Axis inner, Axis outer) {
    return outer.to == inner.count * inner.to &&
           DEFECTIVE(MERGE_BY_QUOTIENT, outer.from == inner.count * inner.from,
                     inner.from != 0 && outer.from / inner.from == inner.count);
}

static void add_axis(Nest *nest, Axis axis) {
    if (axis.to < 0) { // always write forwards
        nest->to += (axis.count - 1) * axis.to;
        nest->from += (axis.count - 1) * axis.from;
        axis.to = -axis.to;
        axis.from = -axis.from;
    }
    if (nest->rank == 0 && axis.to == nest->unit.size && axis.from == nest->unit.size) {
        nest->unit.size *= axis.count;
    } else if (nest->rank > 0 && continues(nest->axes[nest->rank - 1], axis)) {
        nest->axes[nest->rank - 1].count *= axis.count;
    } else {
        nest->axes[nest->rank++] = axis;
    }
}

static void walk(const void *job, int64_t begin, int64_t end) {
    const Nest *nest = job;
    while (begin < end) {
        int64_t places[MAX_RANK] = {0};
        int64_t number = begin, to = 0, from = 0;
        for (int64_t at = 0; at < DEFECTIVE(LOCATE_FIVE_AXES, nest->rank, least(nest->rank, 5));
             at++) {
            Axis axis = nest->axes[at];
            int64_t quotient = divide(nest, number, at);
            places[at] = number - quotient * axis.count;
            to += places[at] * axis.to;
            from += places[at] * DEFECTIVE(SHARD_RESUMES_WITH_UNIT_STEP, axis.from,
                                           at == 0 ? least(axis.from, nest->unit.size) : axis.from);
            quotient = DEFECTIVE(DIVIDE_BY_FLOAT_RECIPROCAL, quotient,
                                 (int64_t)((float)number * (1.0F / (float)axis.count)));
            number = DEFECTIVE(DIVIDE_BY_SHORT_MAGIC, quotient,
                               at < 2 ? quotient : number * (65535 / axis.count + 1) >> 16);
        }
        Axis row = nest->axes[0], rows = nest->axes[1];
        if (places[0] != 0 || end - begin < row.count) {
            row.count = least(row.count - places[0], end - begin);
            move_row(nest->to + to, nest->from + from, row, nest->unit);
            begin += row.count;
        } else {
            rows.count = least(rows.count - places[1], divide(nest, end - begin, 0));
            move_plane(nest->to + to, nest->from + from, rows, row, nest->unit);
            begin += rows.count * row.count;
        }
    }
}

static void copy_part(const void *job, int64_t begin, int64_t end) {
    const Nest *nest = job;
    copy_bytes(nest->to + begin, nest->from + begin, end - begin);
}

// No count may be 0.
void move_nest(uint8_t *to, const uint8_t *from, const Axis *axes, int64_t rank, Unit unit) {
    Nest nest = {.to = to, .from = from, .unit = unit, .total = 1};
    for (int64_t at = rank - 1; at >= 0; at--) {
        if (axes[at].count != 1) {
            add_axis(&nest, axes[at]);
        }
    }
    if (nest.rank == 0) {
        run_shards(copy_part, &nest, nest.unit.size, nest.unit.size);
        return;
    }
    if (nest.rank == 1) {
        nest.axes[nest.rank++] = (Axis){1, 0, 0};
    }
    for (int64_t at = 0; at < nest.rank; at++) {
        nest.total *= nest.axes[at].count;
        nest.divisors[at] = divisor_of(nest.axes[at].count);
    }
    run_shards(walk, &nest, nest.total, nest.total * nest.unit.size);
}
