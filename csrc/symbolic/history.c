#include "symbolic/history.h"

#include <assert.h>

pyslice_history *pyslice_root_history(pyslice_reasoner *reasoner, int variable, int input) {
    pyslice_history *history = PYSLICE_NEW(reasoner, pyslice_history, 1);
    *history = (pyslice_history){.variable = variable,
                                 .input = input,
                                 .origins = input == PYSLICE_NO_SOURCE ? 0 : (uint64_t)1 << input,
                                 .unbounded_at = INT64_MAX};
    return history;
}

pyslice_history *pyslice_extend_history(pyslice_reasoner *reasoner, const pyslice_history *history,
                                        pyslice_stage stage) {
    pyslice_history *longer = PYSLICE_NEW(reasoner, pyslice_history, 1);
    *longer = *history;
    longer->parent = history;
    longer->stage = stage;
    longer->depth++;
    longer->traced_on = NULL;
    if (stage.kind == PYSLICE_STAGE_TAIL) {
        longer->tail = longer;
    }
    return longer;
}

const pyslice_stage **pyslice_stages_after(pyslice_reasoner *reasoner,
                                           const pyslice_history *history, int depth) {
    assert(depth >= 0 && depth <= history->depth);
    const pyslice_stage **stages =
        PYSLICE_NEW(reasoner, const pyslice_stage *, history->depth - depth);
    for (; history->depth > depth; history = history->parent) {
        stages[history->depth - depth - 1] = &history->stage;
    }
    return stages;
}

pyslice_segments pyslice_trace(pyslice_reasoner *reasoner, const pyslice_history *history,
                               const pyslice_history *base, const pyslice_lengths *domain) {
    assert(base == NULL || (base->variable == history->variable && base->depth <= history->depth));
    const int followed_from = base != NULL ? base->depth : history->depth;
    const pyslice_history *known = history;
    while (known->parent != NULL && (known->traced_on != domain || known->depth > followed_from)) {
        known = known->parent;
    }
    pyslice_segments segments = {NULL, 0};
    if (known->traced_on == domain) {
        segments = known->lengths;
    } else {
        for (int i = 0; i < domain->count; i++) {
            const pyslice_segment whole = pyslice_whole_segment(&domain->ranges[i]);
            pyslice_push_segment(reasoner, &segments, &whole);
        }
    }
    const pyslice_stage **stages = pyslice_stages_after(reasoner, history, known->depth);
    for (int i = 0; i < history->depth - known->depth; i++) {
        const bool elements = known->depth + i >= followed_from;
        segments = pyslice_apply_stage(reasoner, stages[i], segments, elements);
    }
    return segments;
}

/* ---- The last piece of a split into pieces of one size ----
 *
 * The length of that piece is a sawtooth, so tracing it takes a segment for each residue. But
 * everything after it depends only on the residue, so one period tells what happens in all the
 * others. */

/* Returns the start of the domain, up to where the lengths of the tail begin to repeat. */
static const pyslice_lengths *first_periods(pyslice_reasoner *reasoner, const pyslice_history *tail,
                                            const pyslice_lengths *domain) {
    const pyslice_segments whole = pyslice_trace(reasoner, tail->parent, NULL, domain);
    pyslice_lengths *periods = PYSLICE_NEW(reasoner, pyslice_lengths, 1);
    *periods = (pyslice_lengths){NULL, 0};
    for (int i = 0; i < whole.count; i++) {
        pyslice_segment segment = whole.items[i];
        if (!pyslice_restrict_segment(&segment, 1, INT64_MAX)) {
            continue;
        }
        pyslice_periodic_range range = segment.domain;
        const uint64_t period =
            pyslice_capped_product(segment.length.period, (uint64_t)tail->stage.number);
        const uint64_t end = pyslice_capped_sum((uint64_t)range.first,
                                                pyslice_capped_lcm(period, (uint64_t)range.period));
        (void)pyslice_clip_range(&range, range.first, (int64_t)(end - 1));
        PYSLICE_PUSH(reasoner, pyslice_periodic_range, periods->ranges, periods->count, range);
    }
    return periods;
}

/* Returns segments whose domains are the values on which the history's length is in [low, high].
 * Their other fields mean nothing. */
static pyslice_segments in_every_period(pyslice_reasoner *reasoner, const pyslice_history *history,
                                        const pyslice_lengths *domain, int64_t low, int64_t high) {
    const pyslice_history *tail = history->tail;
    const pyslice_stage **stages = pyslice_stages_after(reasoner, history, tail->depth);
    const pyslice_history *later = pyslice_root_history(reasoner, 0, PYSLICE_NO_SOURCE);
    for (int i = 0; i < history->depth - tail->depth; i++) {
        later = pyslice_extend_history(reasoner, later, *stages[i]);
    }
    const int64_t size = tail->stage.number;
    const pyslice_lengths *wanted =
        pyslice_where(reasoner, later, pyslice_lengths_between(reasoner, 1, size), low, high);
    const pyslice_segments whole = pyslice_trace(reasoner, tail->parent, NULL, domain);
    pyslice_segments found = {NULL, 0};
    for (int i = 0; i < whole.count; i++) {
        pyslice_segment segment = whole.items[i];
        if (!pyslice_restrict_segment(&segment, 1, INT64_MAX)) {
            continue;
        }
        segment.length.value--;
        /* Only rules follow a split, so the wanted ranges are plain intervals. */
        for (int j = 0; j < wanted->count; j++) {
            const pyslice_periodic_range *lengths = &wanted->ranges[j];
            assert(lengths->period == 1);
            const pyslice_segments parts = pyslice_sieve_segment(
                reasoner, &segment, size, lengths->first - 1, lengths->last - 1);
            for (int k = 0; k < parts.count; k++) {
                pyslice_push_segment(reasoner, &found, &parts.items[k]);
            }
        }
    }
    return found;
}

pyslice_extremes pyslice_history_extremes(pyslice_reasoner *reasoner,
                                          const pyslice_history *history,
                                          const pyslice_lengths *domain) {
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    if (history->tail != NULL) {
        domain = first_periods(reasoner, history->tail, domain);
    }
    const pyslice_extremes extremes =
        pyslice_extremes_of(pyslice_trace(reasoner, history, NULL, domain));
    pyslice_rewind_memory(reasoner, mark);
    return extremes;
}

const pyslice_lengths *pyslice_where(pyslice_reasoner *reasoner, const pyslice_history *history,
                                     const pyslice_lengths *domain, int64_t low, int64_t high) {
    const pyslice_stage within = pyslice_within(low, high);
    const pyslice_segments found =
        history->tail != NULL
            ? in_every_period(reasoner, history, domain, low, high)
            : pyslice_apply_stage(reasoner, &within, pyslice_trace(reasoner, history, NULL, domain),
                                  false);
    const pyslice_lengths *part = pyslice_domains_of(reasoner, found);
    return pyslice_count_lengths(part) == pyslice_count_lengths(domain) ? domain : part;
}

bool pyslice_history_accepts(pyslice_reasoner *reasoner, const pyslice_history *history,
                             const pyslice_lengths *domain) {
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    const bool accepts = pyslice_where(reasoner, history, domain, 0, INT64_MAX) == domain;
    pyslice_rewind_memory(reasoner, mark);
    return accepts;
}

pyslice_range pyslice_history_at(pyslice_reasoner *reasoner, const pyslice_history *history,
                                 const pyslice_history *base, int64_t x) {
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    const pyslice_segments segments =
        pyslice_trace(reasoner, history, base, pyslice_lengths_between(reasoner, x, x));
    assert(segments.count <= 1);
    pyslice_range range = {0, 0, 1};
    if (segments.count > 0) {
        const pyslice_segment *only = &segments.items[0];
        range = (pyslice_range){pyslice_start_at(only, x), only->length.value, (int64_t)only->step};
    }
    pyslice_rewind_memory(reasoner, mark);
    return range;
}

static const pyslice_history *without_guards(const pyslice_history *history) {
    while (history->parent != NULL && pyslice_stage_is_guard(&history->stage)) {
        history = history->parent;
    }
    return history;
}

static bool same_stages(const pyslice_history *a, const pyslice_history *b) {
    for (;; a = a->parent, b = b->parent) {
        a = without_guards(a);
        b = without_guards(b);
        if (a == b || a->parent == NULL || b->parent == NULL) {
            return a->parent == b->parent;
        }
        if (!pyslice_stages_equal(&a->stage, &b->stage)) {
            return false;
        }
    }
}

static int64_t first_difference(pyslice_reasoner *reasoner, const pyslice_history *a,
                                const pyslice_history *b, const pyslice_history *base,
                                const pyslice_lengths *domain) {
    int64_t first = PYSLICE_NO_LENGTH;
    const pyslice_segments of_a = pyslice_trace(reasoner, a, base, domain);
    for (int i = 0; i < of_a.count; i++) {
        pyslice_periodic_range range = of_a.items[i].domain;
        if (first != PYSLICE_NO_LENGTH && !pyslice_clip_range(&range, 0, first - 1)) {
            continue;
        }
        const pyslice_mark inner = pyslice_mark_memory(reasoner);
        const pyslice_segments of_b =
            pyslice_trace(reasoner, b, base, &(pyslice_lengths){&range, 1});
        for (int j = 0; j < of_b.count; j++) {
            first = pyslice_earlier(first, pyslice_segments_differ(reasoner, &of_a.items[i],
                                                                   &of_b.items[j], base != NULL));
        }
        pyslice_rewind_memory(reasoner, inner);
    }
    return first;
}

int64_t pyslice_histories_differ(pyslice_reasoner *reasoner, const pyslice_history *a,
                                 const pyslice_history *b, const pyslice_history *base,
                                 const pyslice_lengths *domain) {
    if (same_stages(a, b)) {
        return PYSLICE_NO_LENGTH;
    }
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    if (a->tail != NULL && b->tail != NULL && a->tail->stage.number == b->tail->stage.number &&
        pyslice_histories_differ(reasoner, a->tail->parent, b->tail->parent, base, domain) ==
            PYSLICE_NO_LENGTH) {
        domain = first_periods(reasoner, a->tail, domain);
    }
    const int64_t first = first_difference(reasoner, a, b, base, domain);
    pyslice_rewind_memory(reasoner, mark);
    return first;
}
