#include "symbolic/chain_cases.h"

#include "plan/resolve.h"
#include "plan/rule.h"
#include "symbolic/unknowns.h"

enum { WORK_PER_PIECE = 256 };

/* ---- The lengths that a split accepts, by the number of pieces ---- */

static pyslice_chain_case *copy_chain_case(pyslice_reasoner *reasoner,
                                           const pyslice_chain_case *chain_case) {
    pyslice_chain_case *copy = PYSLICE_NEW(reasoner, pyslice_chain_case, 1);
    *copy = *chain_case;
    copy->state = pyslice_copy_case(reasoner, chain_case->state);
    return copy;
}

static void push(pyslice_chain_case **stack, pyslice_chain_case *chain_case) {
    chain_case->next = *stack;
    *stack = chain_case;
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
                           pyslice_chain_case *chain_case) {
    pyslice_reasoner *reasoner = shared->reasoner;
    const pyslice_split_spec *split = &chain_case->split;
    const int axis = chain_case->axis;
    pyslice_case *state = chain_case->state;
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

/* Queues a chain case with `pieces` pieces, for the lengths that pass `guard`. Returns NULL if none
 * does. */
static pyslice_chain_case *add_chain_case(pyslice_chain_case_iterator *iterator,
                                          const pyslice_chain_case *whole, pyslice_stage guard,
                                          int64_t pieces) {
    pyslice_reasoner *reasoner = iterator->walk.shared->reasoner;
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    pyslice_chain_case *chain_case = copy_chain_case(reasoner, whole);
    if (!pyslice_impose_stage(reasoner, chain_case->state, chain_case->axis, guard, NULL)) {
        pyslice_rewind_memory(reasoner, mark);
        return NULL;
    }
    chain_case->pieces = pieces;
    push(&iterator->waiting, chain_case);
    return chain_case;
}

static void add_empty_chain_case(pyslice_chain_case_iterator *iterator,
                                 const pyslice_chain_case *whole) {
    const int64_t pieces = whole->split.pieces_if_empty;
    pyslice_chain_case *chain_case = add_chain_case(iterator, whole, pyslice_within(0, 0), pieces);
    if (chain_case != NULL) {
        chain_case->split.kind = PYSLICE_SPLIT_EQUAL;
        chain_case->split.number = pieces;
    }
}

static void count_fixed_size_pieces(pyslice_chain_case_iterator *iterator,
                                    const pyslice_chain_case *whole) {
    const int64_t size = whole->split.number;
    const int64_t twice = pyslice_add_saturating(size, size);
    const bool empty_is_one = whole->split.pieces_if_empty == 1;
    if (twice < INT64_MAX) {
        add_chain_case(iterator, whole, pyslice_within(twice + 1, INT64_MAX), PYSLICE_MANY_PIECES);
    }
    if (size < INT64_MAX) {
        add_chain_case(iterator, whole, pyslice_within(size + 1, twice), 2);
    }
    add_chain_case(iterator, whole, pyslice_within(empty_is_one ? 0 : 1, size), 1);
    if (!empty_is_one) {
        add_empty_chain_case(iterator, whole);
    }
}

/* A split into chunks of ceil(L / n) makes between n / 2 and n pieces, or L if that is less. Those
 * can be too many numbers to list, so each call handles the number in `whole->pieces` and queues
 * the rest. */
static void count_chunks(pyslice_chain_case_iterator *iterator, pyslice_chain_case *whole) {
    pyslice_reasoner *reasoner = iterator->walk.shared->reasoner;
    const int64_t n = whole->split.number;
    const pyslice_extremes lengths = pyslice_slot_extremes(reasoner, whole->state, whole->axis);
    const int64_t pieces = pyslice_max(whole->pieces, pyslice_min(lengths.min, n / 2));
    if (pieces < pyslice_min(lengths.max, n)) {
        whole->pieces = pieces + 1;
        push(&iterator->uncounted, whole);
    }
    if (pieces == 0) {
        add_empty_chain_case(iterator, whole);
    } else {
        add_chain_case(iterator, whole, pyslice_numbered_stage(PYSLICE_STAGE_CHUNKS, n, pieces),
                       pieces);
    }
}

static void count_pieces(pyslice_chain_case_iterator *iterator, pyslice_chain_case *whole) {
    pyslice_split_spec *split = &whole->split;
    if (split->kind == PYSLICE_SPLIT_CHUNKS && split->number == 1) {
        split->kind = PYSLICE_SPLIT_EVERY;
        split->number = INT64_MAX;
    }
    if (split->kind == PYSLICE_SPLIT_EVERY && split->number == 0) {
        add_empty_chain_case(iterator, whole);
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

static void cut_case(pyslice_chain_case_iterator *iterator, pyslice_case *state) {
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
            const pyslice_chain_case uncut = {state, true, *split, axis, 0, iterator->after, NULL};
            pyslice_chain_case *whole = copy_chain_case(shared->reasoner, &uncut);
            if (accept_lengths(shared, iterator->split, whole)) {
                push(&iterator->uncounted, whole);
            }
        }
    }
}

/* ---- The pieces of a chain case, one at a time ---- */

static bool is_unknown(const pyslice_split_spec *split, int64_t index) {
    return split->unknown != NULL && split->unknown[index] != 0;
}

static int64_t listed_size(const pyslice_split_spec *split, int64_t index) {
    return index == split->rest ? 0 : split->values[index];
}

bool pyslice_advance_piece(const pyslice_chain_case *chain_case, pyslice_piece_iterator *iterator,
                           int64_t count) {
    if (chain_case->pieces == PYSLICE_MANY_PIECES) {
        iterator->passed += count;
        iterator->index = iterator->passed < 2 ? iterator->passed : PYSLICE_LAST_PIECE;
        return iterator->passed < 3;
    }
    if (chain_case->is_split && chain_case->split.kind == PYSLICE_SPLIT_SIZES) {
        iterator->offset += count * listed_size(&chain_case->split, iterator->index);
    }
    iterator->index = iterator->passed += count;
    return iterator->index < chain_case->pieces;
}

int64_t pyslice_alike_pieces(const pyslice_chain_case *chain_case,
                             const pyslice_piece_iterator *iterator) {
    const pyslice_split_spec *split = &chain_case->split;
    const int64_t index = iterator->index;
    if (!chain_case->is_split || chain_case->pieces == PYSLICE_MANY_PIECES ||
        split->kind == PYSLICE_SPLIT_INDICES || split->kind == PYSLICE_SPLIT_BALANCED) {
        return 1;
    }
    if (split->kind != PYSLICE_SPLIT_SIZES) {
        return pyslice_max(chain_case->pieces - index - (split->kind != PYSLICE_SPLIT_EQUAL), 1);
    }
    int64_t end = index + 1;
    while (end < chain_case->pieces && index != split->rest && end != split->rest &&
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

static pyslice_rule sized_piece(const pyslice_split_spec *split,
                                const pyslice_piece_iterator *iterator) {
    const int64_t remaining = split->total - iterator->offset;
    if (iterator->index == split->rest) {
        return remaining == 0 ? rule_from(iterator->offset)
                              : pyslice_clamped_rule(iterator->offset, -remaining, 1, 0);
    }
    const bool from_end = split->rest >= 0 && iterator->index > split->rest;
    return pyslice_sized_rule(from_end ? -remaining : iterator->offset,
                              split->values[iterator->index], PYSLICE_KEEP);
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

/* Takes a piece whose size is unknown, or the remainder beside such a size. It is some part of what
 * the known sizes leave. Only its length is followed, not its elements. */
static void take_unknown_size(pyslice_reasoner *reasoner, const pyslice_chain_case *chain_case,
                              int64_t index, pyslice_case *piece) {
    const pyslice_split_spec *split = &chain_case->split;
    const bool is_rest = index == split->rest;
    const int64_t reserved = split->rest >= 0 && !is_rest ? split->min_rest : 0;
    pyslice_append_stage(reasoner, piece, chain_case->axis,
                         pyslice_rule_stage(rule_from(split->total + reserved)));
    if (split->rest >= 0 || split->may_drop_tail || has_other_unknown(split, index)) {
        const pyslice_rule some =
            pyslice_clamped_rule(0, 0, 1, PYSLICE_OPEN_START | PYSLICE_UNKNOWN_STOP);
        (void)pyslice_impose_rule(reasoner, piece, chain_case->axis, some, NULL);
    }
    if (is_rest) {
        (void)pyslice_impose_stage(reasoner, piece, chain_case->axis,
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

static pyslice_stage piece_stage(const pyslice_chain_case *chain_case,
                                 const pyslice_piece_iterator *iterator) {
    const int64_t n = chain_case->split.number;
    const int64_t index = iterator->index;
    const bool is_last = index == chain_case->pieces - 1;
    switch (chain_case->split.kind) {
    case PYSLICE_SPLIT_SIZES:
        return pyslice_rule_stage(sized_piece(&chain_case->split, iterator));
    case PYSLICE_SPLIT_EQUAL:
        return pyslice_numbered_stage(PYSLICE_STAGE_EQUAL, n, index);
    case PYSLICE_SPLIT_BALANCED:
        return pyslice_numbered_stage(PYSLICE_STAGE_BALANCED, n, index);
    case PYSLICE_SPLIT_EVERY:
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

pyslice_walk pyslice_walk_piece(pyslice_walk_context *shared, const pyslice_chain_case *chain_case,
                                const pyslice_case *box, const pyslice_piece_iterator *iterator) {
    pyslice_reasoner *reasoner = shared->reasoner;
    const pyslice_split_spec *split = &chain_case->split;
    pyslice_case *piece = pyslice_copy_case(reasoner, chain_case->state);
    piece->domains = box->domains;
    if (!chain_case->is_split) {
        return pyslice_begin_walk(shared, chain_case->after, piece);
    }
    if (split->kind == PYSLICE_SPLIT_INDICES) {
        (void)pyslice_impose_rule(reasoner, piece, chain_case->axis,
                                  piece_between(split, iterator->index), NULL);
    } else if (split->unknown != NULL &&
               (is_unknown(split, iterator->index) || iterator->index == split->rest)) {
        take_unknown_size(reasoner, chain_case, iterator->index, piece);
    } else {
        pyslice_append_stage(reasoner, piece, chain_case->axis, piece_stage(chain_case, iterator));
    }
    if (split->drop_axis) {
        pyslice_remove_slot(piece, chain_case->axis);
    }
    return pyslice_begin_walk(shared, chain_case->after, piece);
}

const pyslice_history *pyslice_piece_count_history(pyslice_reasoner *reasoner,
                                                   const pyslice_chain_case *chain_case) {
    const pyslice_rule firsts = pyslice_clamped_rule(0, 0, chain_case->split.number,
                                                     PYSLICE_OPEN_START | PYSLICE_OPEN_STOP);
    return pyslice_extend_history(reasoner, chain_case->state->slots[chain_case->axis],
                                  pyslice_rule_stage(firsts));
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

/* Adds to `kept` the parts of a chain case in which the ops after the split accept one piece. */
static void keep_accepted(pyslice_walk_context *shared, pyslice_chain_case *chain_case,
                          const pyslice_piece_iterator *iterator, pyslice_chain_case **kept) {
    pyslice_reasoner *reasoner = shared->reasoner;
    const pyslice_mark mark = pyslice_mark_memory(reasoner);
    pyslice_chain_case *const kept_before = *kept;
    pyslice_walk walk = pyslice_walk_piece(shared, chain_case, chain_case->state, iterator);
    for (pyslice_case *piece = NULL; (piece = pyslice_next_case(&walk)) != NULL;) {
        if (same_box(piece, chain_case->state, chain_case->state->variable_count)) {
            pyslice_rewind_memory(reasoner, mark);
            *kept = kept_before;
            push(kept, chain_case);
            return;
        }
        pyslice_chain_case *part = copy_chain_case(reasoner, chain_case);
        part->state->domains = piece->domains;
        push(kept, part);
    }
}

static pyslice_chain_case *accepted_parts(pyslice_walk_context *shared, pyslice_chain_case *whole) {
    pyslice_chain_case *parts = whole;
    pyslice_piece_iterator iterator = {0, 0, 0};
    whole->next = NULL;
    bool more = whole->after.count > 0 && whole->pieces != 0;
    while (more && parts != NULL) {
        pyslice_chain_case *kept = NULL;
        for (pyslice_chain_case *part = parts, *next = NULL; part != NULL; part = next) {
            next = part->next;
            keep_accepted(shared, part, &iterator, &kept);
        }
        parts = kept;
        more = pyslice_advance_piece(whole, &iterator, pyslice_alike_pieces(whole, &iterator));
    }
    return parts;
}

pyslice_chain_case_iterator pyslice_begin_chain_cases(pyslice_walk_context *shared,
                                                      pyslice_chain chain,
                                                      const pyslice_case *from) {
    pyslice_chain_case_iterator iterator = {.split = NULL};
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

pyslice_chain_case *pyslice_next_chain_case(pyslice_chain_case_iterator *iterator) {
    pyslice_walk_context *shared = iterator->walk.shared;
    while (iterator->ready == NULL) {
        if (iterator->waiting != NULL) {
            pyslice_chain_case *whole = iterator->waiting;
            iterator->waiting = whole->next;
            iterator->ready = accepted_parts(shared, whole);
            continue;
        }
        if (iterator->uncounted != NULL) {
            pyslice_chain_case *whole = iterator->uncounted;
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
            pyslice_chain_case *chain_case = PYSLICE_NEW(shared->reasoner, pyslice_chain_case, 1);
            *chain_case = (pyslice_chain_case){.state = state, .pieces = 1};
            return chain_case;
        }
        if (state->rank == PYSLICE_ANY_RANK) {
            iterator->ranks = pyslice_next_rank(shared->reasoner, state);
        }
        cut_case(iterator, state);
    }
    pyslice_chain_case *chain_case = iterator->ready;
    iterator->ready = chain_case->next;
    return chain_case;
}
