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

static bool accept_lengths(pyslice_walk_context *shared, const pyslice_op *op,
                           pyslice_region *region) {
    pyslice_reasoner *reasoner = shared->reasoner;
    const pyslice_split_spec *split = &region->split;
    const int axis = region->axis;
    pyslice_case *state = region->state;
    const pyslice_extremes lengths = pyslice_slot_extremes(reasoner, state, axis);
    bool accepted =
        pyslice_impose_stage(reasoner, state, axis, accepted_lengths(split), shared->refused);
    if (accepted && split->kind == PYSLICE_SPLIT_CEILING) {
        const pyslice_stage leaves =
            pyslice_numbered_stage(PYSLICE_STAGE_LEAVES, split->number, split->min_rest);
        accepted = pyslice_impose_stage(reasoner, state, axis, leaves, shared->refused);
    } else if (accepted && split->kind == PYSLICE_SPLIT_EQUAL) {
        pyslice_case *piece = pyslice_copy_case(reasoner, state);
        const pyslice_stage first = pyslice_numbered_stage(PYSLICE_STAGE_EQUAL, split->number, 0);
        accepted = pyslice_impose_stage(reasoner, piece, axis, first, shared->refused);
        state->domains = piece->domains;
    }
    if (!accepted) {
        pyslice_error longest;
        int64_t count = 0;
        pyslice_set_error(&longest, PYSLICE_INVALID_SPLIT, "%s does not fit axis %d", split->name,
                          axis);
        (void)pyslice_check_split(split, axis, lengths.max, &count, &longest);
        pyslice_note_lengths(shared, op, lengths, axis, &longest);
    }
    return accepted;
}

/* Leaves a region of `pieces` pieces waiting, if any length passes `guard`. */
static pyslice_region *add_region(pyslice_region_iterator *iterator, const pyslice_region *whole,
                                  pyslice_stage guard, int64_t pieces) {
    pyslice_reasoner *reasoner = iterator->walk.shared->reasoner;
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    pyslice_region *region = copy_region(reasoner, whole);
    if (!pyslice_impose_stage(reasoner, region->state, region->axis, guard, NULL)) {
        pyslice_rewind_memory(reasoner, mark);
        return NULL;
    }
    region->pieces = pieces;
    push(&iterator->waiting, region);
    return region;
}

static void add_empty_region(pyslice_region_iterator *iterator, const pyslice_region *whole) {
    const int64_t pieces = whole->split.pieces_if_empty;
    pyslice_region *region = add_region(iterator, whole, pyslice_within(0, 0), pieces);
    if (region != NULL) {
        region->split.kind = PYSLICE_SPLIT_EQUAL;
        region->split.number = pieces;
    }
}

static void count_fixed_size_pieces(pyslice_region_iterator *iterator,
                                    const pyslice_region *whole) {
    const int64_t size = whole->split.number;
    const int64_t twice = pyslice_add_saturating(size, size);
    const bool empty_is_one = whole->split.pieces_if_empty == 1;
    if (twice < INT64_MAX) {
        add_region(iterator, whole, pyslice_within(twice + 1, INT64_MAX), PYSLICE_MANY_PIECES);
    }
    if (size < INT64_MAX) {
        add_region(iterator, whole, pyslice_within(size + 1, twice), 2);
    }
    add_region(iterator, whole, pyslice_within(empty_is_one ? 0 : 1, size), 1);
    if (!empty_is_one) {
        add_empty_region(iterator, whole);
    }
}

/* Pieces of ceil(L / n) number from n / 2 to n, or L if that is less. There can be too many
 * numbers to list, so each call takes the one in `pieces`, and leaves the rest for the next. */
static void count_chunks(pyslice_region_iterator *iterator, pyslice_region *whole) {
    pyslice_reasoner *reasoner = iterator->walk.shared->reasoner;
    const int64_t n = whole->split.number;
    const pyslice_extremes lengths = pyslice_slot_extremes(reasoner, whole->state, whole->axis);
    const int64_t pieces = pyslice_max(whole->pieces, pyslice_min(lengths.min, n / 2));
    if (pieces < pyslice_min(lengths.max, n)) {
        whole->pieces = pieces + 1;
        push(&iterator->uncounted, whole);
    }
    if (pieces == 0) {
        add_empty_region(iterator, whole);
    } else {
        add_region(iterator, whole, pyslice_numbered_stage(PYSLICE_STAGE_CHUNKS, n, pieces),
                   pieces);
    }
}

static void count_pieces(pyslice_region_iterator *iterator, pyslice_region *whole) {
    pyslice_split_spec *split = &whole->split;
    if (split->kind == PYSLICE_SPLIT_CHUNKS && split->number == 1) {
        split->kind = PYSLICE_SPLIT_EVERY;
        split->number = INT64_MAX;
    }
    if (split->kind == PYSLICE_SPLIT_EVERY && split->number == 0) {
        add_empty_region(iterator, whole);
    } else if (split->kind == PYSLICE_SPLIT_EVERY) {
        count_fixed_size_pieces(iterator, whole);
    } else if (split->kind == PYSLICE_SPLIT_CHUNKS) {
        count_chunks(iterator, whole);
    } else {
        whole->pieces = split->number + (split->kind == PYSLICE_SPLIT_INDICES);
        pyslice_grant(iterator->walk.shared->reasoner, whole->pieces * WORK_PER_PIECE);
        push(&iterator->waiting, whole);
    }
}

static void cut_case(pyslice_region_iterator *iterator, pyslice_case *state) {
    pyslice_walk_context *shared = iterator->walk.shared;
    pyslice_binding binding;
    if (!pyslice_bind_case(shared, iterator->split, state, &binding)) {
        return;
    }
    const pyslice_split_spec *split = &binding.spec->split;
    if (split->unknown_pieces) {
        pyslice_error why;
        pyslice_set_error(
            &why, PYSLICE_UNKNOWN_VALUE, "%s is ps.UNKNOWN, so the number of pieces is unknown",
            iterator->split->unknown_name != NULL ? iterator->split->unknown_name : "an argument");
        pyslice_abandon_op(shared->reasoner, iterator->split, &why);
    }
    for (int axis = state->rank - 1; axis >= 0; axis--) {
        if (split->unknown_axis || axis == pyslice_wrap(split->axis, state->rank)) {
            const pyslice_region uncut = {state, true, *split, axis, 0, iterator->after, NULL};
            pyslice_region *whole = copy_region(shared->reasoner, &uncut);
            if (accept_lengths(shared, iterator->split, whole)) {
                push(&iterator->uncounted, whole);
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
static void keep_accepted(pyslice_walk_context *shared, pyslice_region *region,
                          const pyslice_piece_iterator *iterator, pyslice_region **kept) {
    pyslice_reasoner *reasoner = shared->reasoner;
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    pyslice_region *const kept_before = *kept;
    pyslice_walk walk = pyslice_walk_piece(shared, region, region->state, iterator);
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

static pyslice_region *accepted_parts(pyslice_walk_context *shared, pyslice_region *whole) {
    pyslice_region *parts = whole;
    pyslice_piece_iterator iterator = {0, 0, 0};
    whole->next = NULL;
    bool more = whole->after.count > 0 && whole->pieces != 0;
    while (more && parts != NULL) {
        pyslice_region *kept = NULL;
        for (pyslice_region *part = parts, *next = NULL; part != NULL; part = next) {
            next = part->next;
            keep_accepted(shared, part, &iterator, &kept);
        }
        parts = kept;
        more = pyslice_advance_piece(whole, &iterator, pyslice_alike_pieces(whole, &iterator));
    }
    return parts;
}

pyslice_region_iterator pyslice_begin_regions(pyslice_walk_context *shared, pyslice_chain chain,
                                              const pyslice_case *from) {
    pyslice_region_iterator iterator = {.split = NULL};
    const int place = pyslice_find_split(chain);
    pyslice_grant(shared->reasoner, (int64_t)chain.count * WORK_PER_PIECE);
    if (place >= 0) {
        iterator.split = chain.ops[place];
        iterator.after = (pyslice_chain){chain.ops + place + 1, chain.count - place - 1};
        chain.count = place;
    }
    iterator.walk = pyslice_begin_walk(shared, chain, pyslice_copy_case(shared->reasoner, from));
    return iterator;
}

pyslice_region *pyslice_next_region(pyslice_region_iterator *iterator) {
    pyslice_walk_context *shared = iterator->walk.shared;
    while (iterator->ready == NULL) {
        if (iterator->waiting != NULL) {
            pyslice_region *whole = iterator->waiting;
            iterator->waiting = whole->next;
            iterator->ready = accepted_parts(shared, whole);
            continue;
        }
        if (iterator->uncounted != NULL) {
            pyslice_region *whole = iterator->uncounted;
            iterator->uncounted = whole->next;
            count_pieces(iterator, whole);
            continue;
        }
        pyslice_case *state =
            iterator->ranks != NULL ? iterator->ranks : pyslice_next_case(&iterator->walk);
        if (state == NULL) {
            return NULL;
        }
        if (iterator->split == NULL) {
            pyslice_region *region = PYSLICE_NEW(shared->reasoner, pyslice_region, 1);
            *region = (pyslice_region){.state = state, .pieces = 1};
            return region;
        }
        if (state->rank == PYSLICE_ANY_RANK) {
            iterator->ranks = pyslice_next_rank(shared->reasoner, state);
        }
        cut_case(iterator, state);
    }
    pyslice_region *region = iterator->ready;
    iterator->ready = region->next;
    return region;
}
