#include "core/reason/regions.h"

#include <inttypes.h>

#include "core/cut.h"
#include "core/reason/unknowns.h"
#include "core/rule.h"

enum { WORK_PER_PIECE = 256 };

/* ---- One piece ---- */

static bool is_unknown(const pyslice_split_spec *split, int64_t index) {
    return split->unknown != NULL && split->unknown[index] != 0;
}

static int64_t listed_size(const pyslice_split_spec *split, int64_t index) {
    return index == split->rest ? 0 : split->values[index];
}

bool pyslice_advance_cursor(const pyslice_region *region, pyslice_cursor *cursor, int64_t count) {
    if (region->pieces == PYSLICE_MANY_PIECES) {
        cursor->passed += count;
        cursor->index = cursor->passed < 2 ? cursor->passed : PYSLICE_LAST_PIECE;
        return cursor->passed < 3;
    }
    if (region->is_split && region->split.cut == PYSLICE_CUT_SIZES) {
        cursor->offset += count * listed_size(&region->split, cursor->index);
    }
    cursor->index = cursor->passed += count;
    return cursor->index < region->pieces;
}

int64_t pyslice_alike_pieces(const pyslice_region *region, const pyslice_cursor *cursor) {
    const pyslice_split_spec *split = &region->split;
    const int64_t index = cursor->index;
    if (!region->is_split || region->pieces == PYSLICE_MANY_PIECES ||
        split->cut == PYSLICE_CUT_INDICES || split->cut == PYSLICE_CUT_BALANCED) {
        return 1;
    }
    if (split->cut != PYSLICE_CUT_SIZES) {
        return pyslice_max(region->pieces - index - (split->cut != PYSLICE_CUT_EQUAL), 1);
    }
    int64_t end = index + 1;
    while (end < region->pieces && index != split->rest && end != split->rest &&
           split->values[end] == split->values[index] &&
           is_unknown(split, end) == is_unknown(split, index)) {
        end++;
    }
    return end - index;
}

static pyslice_rule rule_from(int64_t start) {
    return pyslice_clamped_rule(start, 0, 1,
                                PYSLICE_OPEN_STOP | (start == 0 ? PYSLICE_OPEN_START : 0));
}

static pyslice_rule sized_piece(const pyslice_split_spec *split, const pyslice_cursor *cursor) {
    const int64_t remaining = split->total - cursor->offset;
    if (cursor->index == split->rest) {
        return remaining == 0 ? rule_from(cursor->offset)
                              : pyslice_clamped_rule(cursor->offset, -remaining, 1, 0);
    }
    const bool from_end = split->rest >= 0 && cursor->index > split->rest;
    return pyslice_sized_rule(from_end ? -remaining : cursor->offset, split->values[cursor->index],
                              PYSLICE_KEEP);
}

static bool has_other_unknown(const pyslice_split_spec *split, int64_t index) {
    for (int64_t distance = 1; distance < split->number; distance++) {
        if ((index >= distance && is_unknown(split, index - distance)) ||
            (index + distance < split->number && is_unknown(split, index + distance))) {
            return true;
        }
    }
    return false;
}

/* An unknown size, or the remainder beside one, is some part of what the known sizes leave. Only
 * its length is followed. */
static void take_unknown_size(pyslice_reasoner *reasoner, const pyslice_region *region,
                              int64_t index, pyslice_case *piece) {
    const pyslice_split_spec *split = &region->split;
    const bool is_rest = index == split->rest;
    const int64_t reserved = split->rest >= 0 && !is_rest ? split->min_rest : 0;
    pyslice_append_stage(reasoner, piece, region->axis,
                         pyslice_rule_stage(rule_from(split->total + reserved)));
    if (split->rest >= 0 || split->may_drop_tail || has_other_unknown(split, index)) {
        const pyslice_rule some =
            pyslice_clamped_rule(0, 0, 1, PYSLICE_OPEN_START | PYSLICE_UNKNOWN_STOP);
        (void)pyslice_impose_rule(reasoner, piece, region->axis, some, NULL);
    }
    if (is_rest) {
        (void)pyslice_impose_stage(reasoner, piece, region->axis,
                                   pyslice_within(split->min_rest, INT64_MAX), NULL);
    }
}

static pyslice_rule piece_between(const pyslice_split_spec *split, int64_t index) {
    pyslice_rule rule = pyslice_whole_axis.rule;
    rule.flags = 0;
    if (index == 0) {
        rule.flags |= PYSLICE_OPEN_START;
    } else {
        rule.start = split->values[index - 1];
        rule.flags |= is_unknown(split, index - 1) ? PYSLICE_UNKNOWN_START : 0;
    }
    if (index == split->number) {
        rule.flags |= PYSLICE_OPEN_STOP;
    } else {
        rule.stop = split->values[index];
        rule.flags |= is_unknown(split, index) ? PYSLICE_UNKNOWN_STOP : 0;
    }
    return rule;
}

static pyslice_stage piece_stage(const pyslice_region *region, const pyslice_cursor *cursor) {
    const int64_t n = region->split.number;
    const int64_t index = cursor->index;
    const bool is_last = index == region->pieces - 1;
    switch (region->split.cut) {
    case PYSLICE_CUT_SIZES:
        return pyslice_rule_stage(sized_piece(&region->split, cursor));
    case PYSLICE_CUT_EQUAL:
        return pyslice_numbered_stage(PYSLICE_STAGE_EQUAL, n, index);
    case PYSLICE_CUT_BALANCED:
        return pyslice_numbered_stage(PYSLICE_STAGE_BALANCED, n, index);
    case PYSLICE_CUT_EVERY:
        if (index == PYSLICE_LAST_PIECE) {
            return pyslice_numbered_stage(PYSLICE_STAGE_TAIL, n, 0);
        }
        return pyslice_rule_stage(is_last ? rule_from(index * n)
                                          : pyslice_sized_rule(index * n, n, PYSLICE_KEEP));
    default:
        return pyslice_numbered_stage(is_last ? PYSLICE_STAGE_REST : PYSLICE_STAGE_CEILING, n,
                                      index);
    }
}

pyslice_walk pyslice_walk_piece(pyslice_inquiry *inquiry, const pyslice_region *region,
                                const pyslice_case *box, const pyslice_cursor *cursor) {
    pyslice_reasoner *reasoner = inquiry->reasoner;
    const pyslice_split_spec *split = &region->split;
    pyslice_case *piece = pyslice_copy_case(reasoner, region->state);
    piece->domains = box->domains;
    if (!region->is_split) {
        return pyslice_begin_walk(inquiry, region->after, piece);
    }
    if (split->cut == PYSLICE_CUT_INDICES) {
        (void)pyslice_impose_rule(reasoner, piece, region->axis,
                                  piece_between(split, cursor->index), NULL);
    } else if (split->unknown != NULL &&
               (is_unknown(split, cursor->index) || cursor->index == split->rest)) {
        take_unknown_size(reasoner, region, cursor->index, piece);
    } else {
        pyslice_append_stage(reasoner, piece, region->axis, piece_stage(region, cursor));
    }
    if (split->drop_axis) {
        pyslice_remove_slot(piece, region->axis);
    }
    return pyslice_begin_walk(inquiry, region->after, piece);
}

const pyslice_track *pyslice_piece_count_track(pyslice_reasoner *reasoner,
                                               const pyslice_region *region) {
    const pyslice_rule firsts =
        pyslice_clamped_rule(0, 0, region->split.number, PYSLICE_OPEN_START | PYSLICE_OPEN_STOP);
    return pyslice_extend_track(reasoner, region->state->slots[region->axis],
                                pyslice_rule_stage(firsts));
}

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
    if (split->cut == PYSLICE_CUT_SIZES) {
        int64_t least = split->total;
        if (split->rest >= 0 && pyslice_add_overflows(least, split->min_rest, &least)) {
            high = -1;
        }
        low = pyslice_max(low, least);
        if (split->rest < 0 && !split->may_drop_tail && split->unknown == NULL) {
            high = pyslice_min(high, least);
        }
    } else if (split->cut == PYSLICE_CUT_EVERY && split->number == 0) {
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
    if (accepted && split->cut == PYSLICE_CUT_CEILING) {
        const pyslice_stage leaves =
            pyslice_numbered_stage(PYSLICE_STAGE_LEAVES, split->number, split->min_rest);
        accepted = pyslice_impose_stage(reasoner, state, axis, leaves, inquiry->refused);
    } else if (accepted && split->cut == PYSLICE_CUT_EQUAL) {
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
        (void)pyslice_check_cut(split, axis, lengths.max, &count, &longest);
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
        region->split.cut = PYSLICE_CUT_EQUAL;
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
    if (split->cut == PYSLICE_CUT_CHUNKS && split->number == 1) {
        split->cut = PYSLICE_CUT_EVERY;
        split->number = INT64_MAX;
    }
    if (split->cut == PYSLICE_CUT_EVERY && split->number == 0) {
        add_empty_region(survey, whole);
    } else if (split->cut == PYSLICE_CUT_EVERY) {
        count_fixed_size_pieces(survey, whole);
    } else if (split->cut == PYSLICE_CUT_CHUNKS) {
        count_chunks(survey, whole);
    } else {
        whole->pieces = split->number + (split->cut == PYSLICE_CUT_INDICES);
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
    if (split->unknown_cut) {
        pyslice_error why;
        pyslice_set_error(&why, PYSLICE_UNKNOWN_VALUE,
                          "%s is ps.UNKNOWN, so the number of pieces is unknown",
                          survey->split->unknown_name != NULL ? survey->split->unknown_name
                                                              : "an argument");
        (void)pyslice_blame_op(survey->split->def, why.status, &why);
        pyslice_abandon(inquiry->reasoner, &why);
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
