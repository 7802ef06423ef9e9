#include "symbolic/regions.h"

#include "plan/rule.h"
#include "plan/split_kinds.h"
#include "symbolic/unknowns.h"

enum { WORK_PER_PIECE = 256 };

/* ---- The lengths that a split accepts, by the number of pieces ---- */

static pyslice_region *copy_region(pyslice_reasoner *reasoner, const pyslice_region *region) {
    pyslice_region *copy = PYSLICE_NEW(reasoner, pyslice_region, 1);
    *copy = *region;
    copy->state = pyslice_copy_case(reasoner, region->state);
    return copy;
}

static void push(pyslice_region **stack, pyslice_region *region) {
    region->next = *stack;
    *stack = region;
}

static pyslice_stage accepted_lengths(const pyslice_split_spec *split) {
    int64_t low = split->min_length;
    int64_t high = split->max_length;
    if (split->kind == PYSLICE_SPLIT_SIZES) {
        int64_t least = split->total;
        if (split->rest >= 0 && pyslice_add_overflows(least, split->min_rest, &least)) {
            high = -1;
        }
        low = pyslice_max(low, least);
        if (split->rest < 0 && !split->may_drop_tail && split->unknown == NULL) {
            high = pyslice_min(high, least);
        }
    } else if (split->kind == PYSLICE_SPLIT_EVERY && split->number == 0) {
        high = pyslice_min(high, 0);
    }
    return pyslice_within(low, high);
}

static bool accept_lengths(pyslice_inquiry *inquiry, const pyslice_op *op, pyslice_region *region) {
    pyslice_reasoner *reasoner = inquiry->reasoner;
    const pyslice_split_spec *split = &region->split;
    const int axis = region->axis;
    pyslice_case *state = region->state;
    const pyslice_extremes lengths = pyslice_slot_extremes(reasoner, state, axis);
    bool accepted =
        pyslice_impose_stage(reasoner, state, axis, accepted_lengths(split), inquiry->refused);
    if (accepted && split->kind == PYSLICE_SPLIT_CEILING) {
        const pyslice_stage leaves =
            pyslice_numbered_stage(PYSLICE_STAGE_LEAVES, split->number, split->min_rest);
        accepted = pyslice_impose_stage(reasoner, state, axis, leaves, inquiry->refused);
    } else if (accepted && split->kind == PYSLICE_SPLIT_EQUAL) {
        pyslice_case *piece = pyslice_copy_case(reasoner, state);
        const pyslice_stage first = pyslice_numbered_stage(PYSLICE_STAGE_EQUAL, split->number, 0);
        accepted = pyslice_impose_stage(reasoner, piece, axis, first, inquiry->refused);
        state->domains = piece->domains;
    }
    if (!accepted) {
        pyslice_error longest;
        int64_t count = 0;
        pyslice_set_error(&longest, PYSLICE_INVALID_SPLIT, "%s does not fit axis %d", split->name,
                          axis);
        (void)pyslice_check_split(split, axis, lengths.max, &count, &longest);
        pyslice_note_lengths(inquiry, op, lengths, axis, &longest);
    }
    return accepted;
}

/* Leaves a region of `pieces` pieces waiting, if any length passes `guard`. */
static pyslice_region *add_region(pyslice_survey *survey, const pyslice_region *whole,
                                  pyslice_stage guard, int64_t pieces) {
    pyslice_reasoner *reasoner = survey->walk.inquiry->reasoner;
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    pyslice_region *region = copy_region(reasoner, whole);
    if (!pyslice_impose_stage(reasoner, region->state, region->axis, guard, NULL)) {
        pyslice_rewind_memory(reasoner, mark);
        return NULL;
    }
    region->pieces = pieces;
    push(&survey->waiting, region);
    return region;
}

static void add_empty_region(pyslice_survey *survey, const pyslice_region *whole) {
    const int64_t pieces = whole->split.pieces_if_empty;
    pyslice_region *region = add_region(survey, whole, pyslice_within(0, 0), pieces);
    if (region != NULL) {
        region->split.kind = PYSLICE_SPLIT_EQUAL;
        region->split.number = pieces;
    }
}

static void count_fixed_size_pieces(pyslice_survey *survey, const pyslice_region *whole) {
    const int64_t size = whole->split.number;
    const int64_t twice = pyslice_add_saturating(size, size);
    const bool empty_is_one = whole->split.pieces_if_empty == 1;
    if (twice < INT64_MAX) {
        add_region(survey, whole, pyslice_within(twice + 1, INT64_MAX), PYSLICE_MANY_PIECES);
    }
    if (size < INT64_MAX) {
        add_region(survey, whole, pyslice_within(size + 1, twice), 2);
    }
    add_region(survey, whole, pyslice_within(empty_is_one ? 0 : 1, size), 1);
    if (!empty_is_one) {
        add_empty_region(survey, whole);
    }
}

/* Pieces of ceil(L / n) number from n / 2 to n, or L if that is less. There can be too many
 * numbers to list, so each call takes the one in `pieces`, and leaves the rest for the next. */
static void count_chunks(pyslice_survey *survey, pyslice_region *whole) {
    pyslice_reasoner *reasoner = survey->walk.inquiry->reasoner;
    const int64_t n = whole->split.number;
    const pyslice_extremes lengths = pyslice_slot_extremes(reasoner, whole->state, whole->axis);
    const int64_t pieces = pyslice_max(whole->pieces, pyslice_min(lengths.min, n / 2));
    if (pieces < pyslice_min(lengths.max, n)) {
        whole->pieces = pieces + 1;
        push(&survey->uncounted, whole);
    }
    if (pieces == 0) {
        add_empty_region(survey, whole);
    } else {
        add_region(survey, whole, pyslice_numbered_stage(PYSLICE_STAGE_CHUNKS, n, pieces), pieces);
    }
}

static void count_pieces(pyslice_survey *survey, pyslice_region *whole) {
    pyslice_split_spec *split = &whole->split;
    if (split->kind == PYSLICE_SPLIT_CHUNKS && split->number == 1) {
        split->kind = PYSLICE_SPLIT_EVERY;
        split->number = INT64_MAX;
    }
    if (split->kind == PYSLICE_SPLIT_EVERY && split->number == 0) {
        add_empty_region(survey, whole);
    } else if (split->kind == PYSLICE_SPLIT_EVERY) {
        count_fixed_size_pieces(survey, whole);
    } else if (split->kind == PYSLICE_SPLIT_CHUNKS) {
        count_chunks(survey, whole);
    } else {
        whole->pieces = split->number + (split->kind == PYSLICE_SPLIT_INDICES);
        pyslice_grant(survey->walk.inquiry->reasoner, whole->pieces * WORK_PER_PIECE);
        push(&survey->waiting, whole);
    }
}

static void cut_case(pyslice_survey *survey, pyslice_case *state) {
    pyslice_inquiry *inquiry = survey->walk.inquiry;
    pyslice_binding binding;
    if (!pyslice_bind_case(inquiry, survey->split, state, &binding)) {
        return;
    }
    const pyslice_split_spec *split = &binding.spec->split;
    if (split->unknown_pieces) {
        pyslice_error why;
        pyslice_set_error(
            &why, PYSLICE_UNKNOWN_VALUE, "%s is ps.UNKNOWN, so the number of pieces is unknown",
            survey->split->unknown_name != NULL ? survey->split->unknown_name : "an argument");
        pyslice_abandon_op(inquiry->reasoner, survey->split, &why);
    }
    for (int axis = state->rank - 1; axis >= 0; axis--) {
        if (split->unknown_axis || axis == pyslice_wrap(split->axis, state->rank)) {
            const pyslice_region uncut = {state, true, *split, axis, 0, survey->after, NULL};
            pyslice_region *whole = copy_region(inquiry->reasoner, &uncut);
            if (accept_lengths(inquiry, survey->split, whole)) {
                push(&survey->uncounted, whole);
            }
        }
    }
}

/* ---- The ops after the split ---- */

static bool same_box(const pyslice_case *a, const pyslice_case *b, int variable_count) {
    for (int variable = 0; variable < variable_count; variable++) {
        if (a->domains[variable] != b->domains[variable]) {
            return false;
        }
    }
    return true;
}

/* Adds the parts of a region in which the later ops accept one piece. */
static void keep_accepted(pyslice_inquiry *inquiry, pyslice_region *region,
                          const pyslice_cursor *cursor, pyslice_region **kept) {
    pyslice_reasoner *reasoner = inquiry->reasoner;
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    pyslice_region *const kept_before = *kept;
    pyslice_walk walk = pyslice_walk_piece(inquiry, region, region->state, cursor);
    for (pyslice_case *piece = NULL; (piece = pyslice_next_case(&walk)) != NULL;) {
        if (same_box(piece, region->state, region->state->variable_count)) {
            pyslice_rewind_memory(reasoner, mark);
            *kept = kept_before;
            push(kept, region);
            return;
        }
        pyslice_region *part = copy_region(reasoner, region);
        part->state->domains = piece->domains;
        push(kept, part);
    }
}

static pyslice_region *accepted_parts(pyslice_inquiry *inquiry, pyslice_region *whole) {
    pyslice_region *parts = whole;
    pyslice_cursor cursor = {0, 0, 0};
    whole->next = NULL;
    bool more = whole->after.count > 0 && whole->pieces != 0;
    while (more && parts != NULL) {
        pyslice_region *kept = NULL;
        for (pyslice_region *part = parts, *next = NULL; part != NULL; part = next) {
            next = part->next;
            keep_accepted(inquiry, part, &cursor, &kept);
        }
        parts = kept;
        more = pyslice_advance_cursor(whole, &cursor, pyslice_alike_pieces(whole, &cursor));
    }
    return parts;
}

pyslice_survey pyslice_begin_survey(pyslice_inquiry *inquiry, pyslice_chain chain,
                                    const pyslice_case *from) {
    pyslice_survey survey = {.split = NULL};
    const int place = pyslice_find_split(chain);
    pyslice_grant(inquiry->reasoner, (int64_t)chain.count * WORK_PER_PIECE);
    if (place >= 0) {
        survey.split = chain.ops[place];
        survey.after = (pyslice_chain){chain.ops + place + 1, chain.count - place - 1};
        chain.count = place;
    }
    survey.walk = pyslice_begin_walk(inquiry, chain, pyslice_copy_case(inquiry->reasoner, from));
    return survey;
}

pyslice_region *pyslice_next_region(pyslice_survey *survey) {
    pyslice_inquiry *inquiry = survey->walk.inquiry;
    while (survey->ready == NULL) {
        if (survey->waiting != NULL) {
            pyslice_region *whole = survey->waiting;
            survey->waiting = whole->next;
            survey->ready = accepted_parts(inquiry, whole);
            continue;
        }
        if (survey->uncounted != NULL) {
            pyslice_region *whole = survey->uncounted;
            survey->uncounted = whole->next;
            count_pieces(survey, whole);
            continue;
        }
        pyslice_case *state =
            survey->ranks != NULL ? survey->ranks : pyslice_next_case(&survey->walk);
        if (state == NULL) {
            return NULL;
        }
        if (survey->split == NULL) {
            pyslice_region *region = PYSLICE_NEW(inquiry->reasoner, pyslice_region, 1);
            *region = (pyslice_region){.state = state, .pieces = 1};
            return region;
        }
        if (state->rank == PYSLICE_ANY_RANK) {
            survey->ranks = pyslice_next_rank(inquiry->reasoner, state);
        }
        cut_case(survey, state);
    }
    pyslice_region *region = survey->ready;
    survey->ready = region->next;
    return region;
}
