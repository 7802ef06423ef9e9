/* Terms that do not overlap are copies. The zeros then go only between them, provided that
 * they cover the same runs in each of some rows. */
#include "regions/adjoint.h"

#include "move/batch.h"
#include "move/thresholds.h"
#include "platform/checked.h"
#include "regions/overlap.h"

pyslice_status pyslice_add_term(pyslice_regions *terms, const pyslice_region *region, int source,
                                int64_t scale) {
    pyslice_loop loops[PYSLICE_MAX_RANK];
    for (int i = 0; i < region->depth; i++) {
        const pyslice_loop loop = region->loops[i];
        loops[i] = (pyslice_loop){loop.count, loop.from, loop.to * scale};
    }
    pyslice_region term = {source, region->depth, region->from, region->to * scale, loops};
    pyslice_tidy_region(&term);
    return pyslice_push_region(terms, &term);
}

int64_t pyslice_bytes_read(const pyslice_adjoint *adjoint) {
    int64_t count = 0;
    for (int64_t i = 0; i < adjoint->terms->count; i++) {
        count = pyslice_add_saturating(count, pyslice_term_size(&adjoint->terms->items[i]));
    }
    int64_t bytes = 0;
    return pyslice_mul_overflows(count, adjoint->itemsize, &bytes) ? INT64_MAX : bytes;
}

bool pyslice_adjoint_is_sparse(const pyslice_adjoint *adjoint) {
    const int64_t bytes = adjoint->size * adjoint->itemsize;
    int64_t total = 0;
    for (int64_t i = 0; bytes >= PYSLICE_LAZY_ZERO_BYTES && i < adjoint->terms->count; i++) {
        const pyslice_region *term = &adjoint->terms->items[i];
        int64_t touched = HUGE_PAGE_BYTES;
        for (int place = term->depth - 1; place >= 0; place--) {
            const pyslice_loop loop = term->loops[place];
            const int64_t step = pyslice_min(loop.to * adjoint->itemsize, touched);
            touched = pyslice_add_saturating(touched, (loop.count - 1) * step);
        }
        total = pyslice_add_saturating(total, touched);
    }
    return bytes >= PYSLICE_LAZY_ZERO_BYTES && total <= bytes / SPARSE_DIVISOR;
}

/* Lists the positions that the terms reach, joined into as few regions as come easily. It gives up
 * at a term that may reach a position twice. */
static pyslice_status find_cover(pyslice_regions *terms, pyslice_regions *cover, bool *are_apart) {
    pyslice_loop loops[PYSLICE_MAX_RANK];
    pyslice_sort_regions(terms);
    for (int64_t i = 0; i < terms->count; i++) {
        const pyslice_region *term = &terms->items[i];
        if (!pyslice_ascends(term)) {
            return PYSLICE_OK;
        }
        for (int place = 0; place < term->depth; place++) {
            loops[place] = (pyslice_loop){term->loops[place].count, term->loops[place].to, 0};
        }
        PYSLICE_TRY(
            pyslice_add_region(cover, &(pyslice_region){0, term->depth, term->to, 0, loops}));
    }
    return pyslice_tell_apart(cover, are_apart);
}

/* Writes a term with its zeros by one scatter, and returns true, if it is a slice of the array in
 * some shape. A scatter would write the zeros of a transpose twice, so that is left alone. */
static bool scatter(const pyslice_adjoint *adjoint, const pyslice_region *term) {
    int64_t shape[PYSLICE_MAX_RANK];
    int64_t strides[PYSLICE_MAX_RANK];
    int64_t counts[PYSLICE_MAX_RANK];
    int64_t from[PYSLICE_MAX_RANK];
    pyslice_range ranges[PYSLICE_MAX_RANK];
    int64_t outer = adjoint->size;
    for (int axis = 0; axis <= term->depth; axis++) {
        const pyslice_loop loop = axis < term->depth ? term->loops[axis] : (pyslice_loop){1, 1, 0};
        const int64_t inner = pyslice_gcd(outer, loop.to);
        shape[axis] = outer / inner;
        strides[axis] = inner * adjoint->itemsize;
        counts[axis] = loop.count;
        from[axis] = loop.from;
        ranges[axis] = (pyslice_range){term->to % outer / inner, loop.count, loop.to / inner};
        if (!pyslice_range_is_inside(ranges[axis], shape[axis]) ||
            (axis > 0 && pyslice_abs(loop.from) > pyslice_abs(from[axis - 1]))) {
            return false;
        }
        outer = inner;
    }
    const int rank = term->depth + 1;
    char *values = (char *)adjoint->sources[term->source] + term->from;
    pyslice_scatter(&(pyslice_array){adjoint->data, adjoint->itemsize, rank, shape, strides},
                    ranges, &(pyslice_array){values, adjoint->itemsize, rank, counts, from}, false);
    return true;
}

/* Appends `length` zeros at `to` in each step of some loops. */
static pyslice_status add_zeros(pyslice_regions *terms, const pyslice_region *rows, int64_t to,
                                int64_t length) {
    pyslice_loop loops[PYSLICE_MAX_RANK];
    assert(rows->depth >= 0 && rows->depth < PYSLICE_MAX_RANK);
    memcpy(loops, rows->loops, (size_t)rows->depth * sizeof *loops);
    loops[rows->depth] = (pyslice_loop){length, 1, 0};
    pyslice_region zeros = {PYSLICE_ZEROS, rows->depth + 1, to, 0, loops};
    pyslice_tidy_region(&zeros);
    return length > 0 ? pyslice_push_region(terms, &zeros) : PYSLICE_OK;
}

/* Returns the length of a region's runs, and leaves it with the loops around those. */
static int64_t take_run(pyslice_region *region) {
    const bool has_run = region->depth > 0 && region->loops[region->depth - 1].to == 1;
    return has_run ? region->loops[--region->depth].count : 1;
}

/* Returns whether the regions are runs in the same rows, in order, and are long or far apart. Short
 * gaps lie in most cache lines, so that zeroing the whole array is no slower. */
static bool has_long_gaps(const pyslice_adjoint *adjoint, const pyslice_regions *cover) {
    pyslice_region rows = cover->items[0];
    (void)take_run(&rows);
    int64_t end = rows.to;
    for (int64_t i = 0; i < cover->count; i++) {
        pyslice_region each = cover->items[i];
        const int64_t run = take_run(&each);
        if (each.depth != rows.depth || each.to < end ||
            memcmp(each.loops, rows.loops, (size_t)rows.depth * sizeof *rows.loops) != 0) {
            return false;
        }
        end = each.to + run;
    }
    for (int64_t reach = end - rows.to, place = rows.depth - 1; place >= 0; place--) {
        if (reach > rows.loops[place].to) {
            return false;
        }
        reach += (rows.loops[place].count - 1) * rows.loops[place].to;
    }
    return pyslice_term_size(&rows) * cover->count <=
           adjoint->size * adjoint->itemsize / PYSLICE_LINE;
}

/* Appends the zeros between the runs of a row, between the steps of each loop, and at both ends. */
static pyslice_status add_gaps(const pyslice_adjoint *adjoint, const pyslice_regions *cover) {
    pyslice_region rows = cover->items[0];
    int64_t end = rows.to + take_run(&rows);
    for (int64_t i = 1; i < cover->count; i++) {
        pyslice_region each = cover->items[i];
        PYSLICE_TRY(add_zeros(adjoint->terms, &rows, end, each.to - end));
        end = each.to + take_run(&each);
    }
    for (; rows.depth > 0; rows.depth--) {
        pyslice_loop *loop = &rows.loops[rows.depth - 1];
        loop->count--;
        PYSLICE_TRY(add_zeros(adjoint->terms, &rows, end, rows.to + loop->to - end));
        end += loop->count * loop->to;
    }
    PYSLICE_TRY(add_zeros(adjoint->terms, &rows, 0, rows.to));
    return add_zeros(adjoint->terms, &rows, end, adjoint->size - end);
}

static pyslice_status move_terms(const pyslice_adjoint *adjoint) {
    const pyslice_regions *terms = adjoint->terms;
    pyslice_part *parts = pyslice_allocate((size_t)terms->count, sizeof *parts);
    if (parts == NULL) {
        return PYSLICE_OUT_OF_MEMORY;
    }
    for (int64_t i = 0; i < terms->count; i++) {
        const pyslice_region *term = &terms->items[i];
        const bool zeroes = term->source == PYSLICE_ZEROS;
        for (pyslice_loop *loop = term->loops; loop < term->loops + term->depth; loop++) {
            loop->to *= adjoint->itemsize;
            loop->from = zeroes ? loop->to : loop->from;
        }
        char *to = adjoint->data + (term->to * adjoint->itemsize);
        parts[i] = (pyslice_part){
            .to = to,
            .from = zeroes ? to : adjoint->sources[term->source] + term->from,
            .itemsize = adjoint->itemsize,
            .operation = zeroes ? pyslice_zeroing : pyslice_copying,
            .depth = term->depth,
            .loops = term->loops,
        };
    }
    pyslice_move_batch(parts, terms->count);
    pyslice_release(parts);
    return PYSLICE_OK;
}

static pyslice_status copy_terms(const pyslice_adjoint *adjoint, const pyslice_regions *cover,
                                 bool zeroed) {
    const pyslice_regions *terms = adjoint->terms;
    int64_t covered = 0;
    for (int64_t i = 0; i < cover->count; i++) {
        covered += pyslice_term_size(&cover->items[i]);
    }
    if (!zeroed && covered < adjoint->size) {
        if (terms->count == 1 && scatter(adjoint, terms->items)) {
            return PYSLICE_OK;
        }
        if (cover->count > 0 && has_long_gaps(adjoint, cover)) {
            PYSLICE_TRY(add_gaps(adjoint, cover));
            pyslice_sort_regions(adjoint->terms); /* A batch does neighbours together. */
        } else {
            pyslice_zero(&(pyslice_array){adjoint->data, adjoint->itemsize, 1, &adjoint->size,
                                          &adjoint->itemsize});
        }
    }
    return terms->count > 0 ? move_terms(adjoint) : PYSLICE_OK;
}

pyslice_status pyslice_copy_adjoint(const pyslice_adjoint *adjoint, bool zeroed, bool *is_done) {
    pyslice_regions cover = {0};
    *is_done = adjoint->size == 0 || adjoint->itemsize == 0;
    if (*is_done) {
        return PYSLICE_OK;
    }
    pyslice_status status = find_cover(adjoint->terms, &cover, is_done);
    if (status == PYSLICE_OK && *is_done) {
        status = copy_terms(adjoint, &cover, zeroed);
    }
    pyslice_release_regions(&cover);
    return status;
}
