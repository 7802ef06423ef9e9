/* The pieces of a region, one at a time. */
#include "symbolic/regions.h"
#include "symbolic/unknowns.h"

static bool is_unknown(const pyslice_split_spec *split, int64_t index) {
    return split->unknown != NULL && split->unknown[index] != 0;
}

static int64_t listed_size(const pyslice_split_spec *split, int64_t index) {
    return index == split->rest ? 0 : split->values[index];
}

bool pyslice_advance_piece(const pyslice_region *region, pyslice_piece_iterator *iterator,
                           int64_t count) {
    if (region->pieces == PYSLICE_MANY_PIECES) {
        iterator->passed += count;
        iterator->index = iterator->passed < 2 ? iterator->passed : PYSLICE_LAST_PIECE;
        return iterator->passed < 3;
    }
    if (region->is_split && region->split.kind == PYSLICE_SPLIT_SIZES) {
        iterator->offset += count * listed_size(&region->split, iterator->index);
    }
    iterator->index = iterator->passed += count;
    return iterator->index < region->pieces;
}

int64_t pyslice_alike_pieces(const pyslice_region *region, const pyslice_piece_iterator *iterator) {
    const pyslice_split_spec *split = &region->split;
    const int64_t index = iterator->index;
    if (!region->is_split || region->pieces == PYSLICE_MANY_PIECES ||
        split->kind == PYSLICE_SPLIT_INDICES || split->kind == PYSLICE_SPLIT_BALANCED) {
        return 1;
    }
    if (split->kind != PYSLICE_SPLIT_SIZES) {
        return pyslice_max(region->pieces - index - (split->kind != PYSLICE_SPLIT_EQUAL), 1);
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

static pyslice_stage piece_stage(const pyslice_region *region,
                                 const pyslice_piece_iterator *iterator) {
    const int64_t n = region->split.number;
    const int64_t index = iterator->index;
    const bool is_last = index == region->pieces - 1;
    switch (region->split.kind) {
    case PYSLICE_SPLIT_SIZES:
        return pyslice_rule_stage(sized_piece(&region->split, iterator));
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

pyslice_walk pyslice_walk_piece(pyslice_walk_context *shared, const pyslice_region *region,
                                const pyslice_case *box, const pyslice_piece_iterator *iterator) {
    pyslice_reasoner *reasoner = shared->reasoner;
    const pyslice_split_spec *split = &region->split;
    pyslice_case *piece = pyslice_copy_case(reasoner, region->state);
    piece->domains = box->domains;
    if (!region->is_split) {
        return pyslice_begin_walk(shared, region->after, piece);
    }
    if (split->kind == PYSLICE_SPLIT_INDICES) {
        (void)pyslice_impose_rule(reasoner, piece, region->axis,
                                  piece_between(split, iterator->index), NULL);
    } else if (split->unknown != NULL &&
               (is_unknown(split, iterator->index) || iterator->index == split->rest)) {
        take_unknown_size(reasoner, region, iterator->index, piece);
    } else {
        pyslice_append_stage(reasoner, piece, region->axis, piece_stage(region, iterator));
    }
    if (split->drop_axis) {
        pyslice_remove_slot(piece, region->axis);
    }
    return pyslice_begin_walk(shared, region->after, piece);
}

const pyslice_history *pyslice_piece_count_history(pyslice_reasoner *reasoner,
                                                   const pyslice_region *region) {
    const pyslice_rule firsts =
        pyslice_clamped_rule(0, 0, region->split.number, PYSLICE_OPEN_START | PYSLICE_OPEN_STOP);
    return pyslice_extend_history(reasoner, region->state->slots[region->axis],
                                  pyslice_rule_stage(firsts));
}
