#include "core/reason/track.h"

pyslice_track *pyslice_root_track(pyslice_reasoner *reasoner, int variable, int input) {
    pyslice_track *track = PYSLICE_NEW(reasoner, pyslice_track, 1);
    *track = (pyslice_track){.variable = variable,
                             .input = input,
                             .origins = input == PYSLICE_NO_SOURCE ? 0 : (uint64_t)1 << input,
                             .ceiling = INT64_MAX};
    return track;
}

pyslice_track *pyslice_extend_track(pyslice_reasoner *reasoner, const pyslice_track *track,
                                    pyslice_stage stage) {
    pyslice_track *longer = PYSLICE_NEW(reasoner, pyslice_track, 1);
    *longer = *track;
    longer->parent = track;
    longer->stage = stage;
    longer->depth++;
    longer->traced_on = NULL;
    return longer;
}

pyslice_segments pyslice_trace(pyslice_reasoner *reasoner, const pyslice_track *track,
                               const pyslice_track *base, const pyslice_lengths *domain) {
    const int followed_from = base != NULL ? base->depth : track->depth;
    const pyslice_track *known = track;
    while (known->parent != NULL && (known->traced_on != domain || known->depth > followed_from)) {
        known = known->parent;
    }
    pyslice_segments segments = {NULL, 0};
    if (known->traced_on == domain) {
        segments = known->lengths;
    } else {
        for (int i = 0; i < domain->count; i++) {
            const pyslice_segment whole = pyslice_whole_segment(&domain->cells[i]);
            pyslice_push_segment(reasoner, &segments, &whole);
        }
    }
    const int count = track->depth - known->depth;
    const pyslice_stage **stages = PYSLICE_NEW(reasoner, const pyslice_stage *, count);
    for (int i = count - 1; i >= 0; i--, track = track->parent) {
        stages[i] = &track->stage;
    }
    for (int i = 0; i < count; i++) {
        const bool elements = known->depth + i >= followed_from;
        segments = pyslice_apply_stage(reasoner, stages[i], segments, elements);
    }
    return segments;
}

pyslice_extremes pyslice_track_extremes(pyslice_reasoner *reasoner, const pyslice_track *track,
                                        const pyslice_lengths *domain) {
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    const pyslice_extremes extremes =
        pyslice_extremes_of(pyslice_trace(reasoner, track, NULL, domain));
    pyslice_rewind_memory(reasoner, mark);
    return extremes;
}

const pyslice_lengths *pyslice_where(pyslice_reasoner *reasoner, const pyslice_track *track,
                                     const pyslice_lengths *domain, int64_t low, int64_t high) {
    const pyslice_stage within = pyslice_within(low, high);
    const pyslice_segments all = pyslice_trace(reasoner, track, NULL, domain);
    const pyslice_lengths *part =
        pyslice_cells_of(reasoner, pyslice_apply_stage(reasoner, &within, all, false));
    return pyslice_count_lengths(part) == pyslice_count_lengths(domain) ? domain : part;
}

bool pyslice_track_accepts(pyslice_reasoner *reasoner, const pyslice_track *track,
                           const pyslice_lengths *domain) {
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    const bool accepts = pyslice_where(reasoner, track, domain, 0, INT64_MAX) == domain;
    pyslice_rewind_memory(reasoner, mark);
    return accepts;
}

pyslice_range pyslice_track_at(pyslice_reasoner *reasoner, const pyslice_track *track,
                               const pyslice_track *base, int64_t x) {
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    const pyslice_segments segments =
        pyslice_trace(reasoner, track, base, pyslice_lengths_between(reasoner, x, x));
    pyslice_range range = {0, 0, 1};
    if (segments.count > 0) {
        const pyslice_segment *only = &segments.items[0];
        range = (pyslice_range){pyslice_start_at(only, x), only->length.value, (int64_t)only->step};
    }
    pyslice_rewind_memory(reasoner, mark);
    return range;
}

static const pyslice_track *without_guards(const pyslice_track *track) {
    while (track->parent != NULL && pyslice_stage_is_guard(&track->stage)) {
        track = track->parent;
    }
    return track;
}

static bool same_stages(const pyslice_track *a, const pyslice_track *b) {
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

int64_t pyslice_tracks_differ(pyslice_reasoner *reasoner, const pyslice_track *a,
                              const pyslice_track *b, const pyslice_track *base,
                              const pyslice_lengths *domain) {
    int64_t first = PYSLICE_NO_LENGTH;
    if (same_stages(a, b)) {
        return first;
    }
    const pyslice_mark outer = pyslice_mark_memory(reasoner);
    const pyslice_segments of_a = pyslice_trace(reasoner, a, base, domain);
    for (int i = 0; i < of_a.count; i++) {
        pyslice_cell cell = of_a.items[i].cell;
        if (first != PYSLICE_NO_LENGTH && !pyslice_clip_cell(&cell, 0, first - 1)) {
            continue;
        }
        const pyslice_mark inner = pyslice_mark_memory(reasoner);
        const pyslice_segments of_b = pyslice_trace(reasoner, b, base, &(pyslice_lengths){&cell, 1});
        for (int j = 0; j < of_b.count; j++) {
            first = pyslice_earlier(first, pyslice_segments_differ(reasoner, &of_a.items[i],
                                                                   &of_b.items[j], base != NULL));
        }
        pyslice_rewind_memory(reasoner, inner);
    }
    pyslice_rewind_memory(reasoner, outer);
    return first;
}
