/* Seen modulo a stride, a region lies on an arc of a circle, along which only its loops of other
 * strides move. Modulo the length of a row, for example, the arc is the region's columns. Regions
 * whose arcs do not meet are apart. So a set is divided at the gaps between its arcs, and each part
 * is divided again, until every region is alone. */
#include "regions/overlap.h"

#include "platform/checked.h"

#include <stdlib.h>

/* A part may be divided this many times over, and each time this many strides are tried. */
enum { MOST_DIVISIONS = 32, MOST_STRIDES = 16 };

typedef struct arc {
    int64_t first, last; /* The last position may lie past the end of the circle. */
    const pyslice_region *region;
} arc;

static int compare(int64_t a, int64_t b) { return (a > b) - (a < b); }

static int by_first(const void *a, const void *b) {
    return compare(((const arc *)a)->first, ((const arc *)b)->first);
}

/* The ties are broken, since the order of a sum's terms shows in its last bits. */
static int by_position(const void *a, const void *b) {
    const pyslice_region *one = a;
    const pyslice_region *other = b;
    return one->to != other->to ? compare(one->to, other->to)
                                : compare(one->loops - other->loops, 0);
}

void pyslice_sort_regions(pyslice_regions *regions) {
    if (regions->count > 1) {
        qsort(regions->items, (size_t)regions->count, sizeof *regions->items, by_position);
    }
}

/* Finds and sorts the arcs on a circle that starts at `origin`. Returns the last position that any
 * of them reaches by going round past that start, which is negative if none does. */
static int64_t find_arcs(arc *arcs, int64_t count, int64_t modulus, int64_t origin) {
    int64_t last = 0;
    for (arc *each = arcs; each < arcs + count; each++) {
        each->first = (each->region->to + modulus - origin) % modulus;
        each->last = each->first;
        for (int i = 0; i < each->region->depth; i++) {
            const pyslice_loop loop = each->region->loops[i];
            each->last += (loop.count - 1) * (loop.to % modulus);
        }
        last = pyslice_max(last, each->last);
    }
    qsort(arcs, (size_t)count, sizeof *arcs, by_first);
    return last - modulus;
}

/* Returns how many arcs come before the first gap, if all up to `reached` is covered already. */
static int64_t find_gap(const arc *arcs, int64_t count, int64_t reached) {
    int64_t place = 0;
    for (; place < count && arcs[place].first <= reached; place++) {
        reached = pyslice_max(reached, arcs[place].last);
    }
    return place;
}

/* Orders the arcs so that none goes round, and returns whether a gap then divides them. */
static bool divides(arc *arcs, int64_t count, int64_t modulus) {
    const int64_t place = find_gap(arcs, count, find_arcs(arcs, count, modulus, 0));
    if (place == count) {
        return false;
    }
    if (place > 0) {
        (void)find_arcs(arcs, count, modulus, arcs[place].first);
    }
    return find_gap(arcs, count, arcs[0].last) < count;
}

/* Returns the longest of the regions' strides that is shorter than `above`, or 0. */
static int64_t next_stride(const arc *arcs, int64_t count, int64_t above) {
    int64_t longest = 0;
    for (const arc *each = arcs; each < arcs + count; each++) {
        for (int i = 0; i < each->region->depth; i++) {
            const int64_t stride = each->region->loops[i].to;
            longest = stride < above ? pyslice_max(longest, stride) : longest;
        }
    }
    return longest;
}

static bool are_all_apart(arc *arcs, int64_t count, int divisions) {
    if (count <= 1) {
        return true;
    }
    int64_t modulus = PYSLICE_MAX_REGION_SIZE; /* On this circle, an arc is a region's extent. */
    for (int tries = 0; !divides(arcs, count, modulus); tries++) {
        modulus = next_stride(arcs, count, modulus);
        if (modulus == 0 || tries == MOST_STRIDES) {
            return false;
        }
    }
    while (count > 0) {
        const int64_t part = find_gap(arcs, count, arcs[0].last);
        if (divisions == MOST_DIVISIONS || !are_all_apart(arcs, part, divisions + 1)) {
            return false;
        }
        arcs += part;
        count -= part;
    }
    return true;
}

pyslice_status pyslice_tell_apart(const pyslice_regions *regions, bool *are_apart) {
    *are_apart = regions->count <= 1;
    if (*are_apart) {
        return PYSLICE_OK;
    }
    arc *arcs = pyslice_allocate((size_t)regions->count, sizeof *arcs);
    if (arcs == NULL) {
        return PYSLICE_OUT_OF_MEMORY;
    }
    for (int64_t i = 0; i < regions->count; i++) {
        arcs[i].region = &regions->items[i];
    }
    *are_apart = are_all_apart(arcs, regions->count, 0);
    pyslice_release(arcs);
    return PYSLICE_OK;
}
