#include "symbolic/formulas.h"

#include <assert.h>

#include "plan/rule.h"

typedef pyslice_term term;

#define OPERATION(name, operation)                                                                 \
    static term name(pyslice_algebra *in, term a, term b) {                                        \
        return in->apply(in, PYSLICE_TERM_##operation, (const term[]){a, b}, 2);                   \
    }
OPERATION(add, ADD)
OPERATION(subtract, SUBTRACT)
OPERATION(multiply, MULTIPLY)
OPERATION(divide, DIVIDE)
OPERATION(least, MIN)
OPERATION(most, MAX)
OPERATION(at_least, AT_LEAST)
OPERATION(equal, EQUAL)
OPERATION(both, BOTH)
OPERATION(either, EITHER)

static term choose(pyslice_algebra *in, term condition, term a, term b) {
    return in->apply(in, PYSLICE_TERM_CHOOSE, (const term[]){condition, a, b}, 3);
}

static term number(pyslice_algebra *in, int64_t value) { return in->number(in, value); }

static term plus(pyslice_algebra *in, term a, int64_t value) {
    return add(in, a, number(in, value));
}

static term is(pyslice_algebra *in, term a, int64_t value) {
    return equal(in, a, number(in, value));
}

static term reaches(pyslice_algebra *in, term a, int64_t value) {
    return at_least(in, a, number(in, value));
}

static term between(pyslice_algebra *in, term low, term a, term high) {
    return both(in, at_least(in, a, low), at_least(in, high, a));
}

static term clamp(pyslice_algebra *in, term a, term low, term high) {
    return least(in, most(in, a, low), high);
}

static term wrap(pyslice_algebra *in, term position, term length) {
    return choose(in, reaches(in, position, 0), position, add(in, position, length));
}

static term divide_up(pyslice_algebra *in, term a, term b) {
    return divide(in, plus(in, add(in, a, b), -1), b);
}

static pyslice_formula place_sized(pyslice_algebra *in, const pyslice_rule *rule, term start,
                                   term size, term length) {
    term zero = number(in, 0);
    if (rule->special.meaning == PYSLICE_MINUS_ONE_IS_END) {
        size = choose(in, is(in, size, -1), subtract(in, length, start), size);
    }
    term last = subtract(in, length, size);
    term first = rule->special.limits == PYSLICE_INSIDE_AXIS ? start : wrap(in, start, length);
    if (rule->bounds_mode == PYSLICE_SLIDING) {
        return (pyslice_formula){between(in, zero, size, length), clamp(in, first, zero, last),
                                 size};
    }
    if (rule->special.meaning == PYSLICE_LOW_INDEX_IS_FIRST) {
        first = most(in, first, zero);
    }
    return (pyslice_formula){both(in, reaches(in, size, 0), between(in, zero, first, last)), first,
                             size};
}

static term count_between(pyslice_algebra *in, term first, term end, int64_t step) {
    term zero = number(in, 0);
    term span = step > 0 ? subtract(in, end, first) : subtract(in, first, end);
    term stride = step > 0 ? number(in, step) : subtract(in, zero, number(in, step));
    return divide_up(in, most(in, span, zero), stride);
}

/* Returns the position of a stop before it is clamped. The stop is neither open nor a distance. */
static term place_end(pyslice_algebra *in, const pyslice_rule *rule, term stop, term length) {
    term end = wrap(in, stop, length);
    if (rule->special.meaning == PYSLICE_MINUS_ONE_IS_END) {
        end = choose(in, is(in, stop, -1), length, end);
    }
    if (rule->special.meaning == PYSLICE_LARGEST_STOP_IS_OPEN) {
        term is_open = is(in, stop, INT32_MAX);
        end = rule->step > 0 /* Going forward, INT64_MAX is past the end anyway. */
                  ? choose(in, is_open, length, end)
                  : choose(in, either(in, is_open, reaches(in, stop, INT64_MAX)), number(in, -1),
                           end);
    }
    return end;
}

static pyslice_formula place_clamped(pyslice_algebra *in, const pyslice_rule *rule, term start,
                                     term stop, term length) {
    const bool forward = rule->step > 0;
    term zero = number(in, 0);
    term low = number(in, forward ? 0 : -1);
    term high = add(in, length, low);
    term holds = reaches(in, zero, 0);
    term first = forward ? low : high;
    term end = forward ? high : low;
    if (rule->special.limits == PYSLICE_INSIDE_AXIS) {
        first = start;
        holds = between(in, zero, start, length);
    } else if (!(rule->flags & PYSLICE_OPEN_START)) {
        first = clamp(in, wrap(in, start, length),
                      rule->bounds_mode == PYSLICE_CLAMPED_INSIDE ? zero : low, high);
    }
    if (rule->special.limits == PYSLICE_INSIDE_AXIS && !(rule->flags & PYSLICE_OPEN_STOP)) {
        end = stop;
        holds = both(in, holds, between(in, start, stop, length));
    } else if (!(rule->flags & PYSLICE_OPEN_STOP) && rule->bounds_mode == PYSLICE_EXTENT) {
        end = add(in, first, stop);
        holds = between(in, low, end, high);
    } else if (!(rule->flags & PYSLICE_OPEN_STOP)) {
        end = clamp(in, place_end(in, rule, stop, length), low, high);
    }
    term count = count_between(in, first, end, rule->step);
    if (rule->special.meaning == PYSLICE_MINUS_ONE_TO_0_IS_LAST) {
        term is_last = both(in, is(in, start, -1), is(in, stop, 0));
        first = choose(in, is_last, plus(in, length, -1), first);
        count = choose(in, is_last, least(in, length, number(in, 1)), count);
    }
    return (pyslice_formula){holds, first, count};
}

pyslice_formula pyslice_formulate_entry(pyslice_algebra *algebra, const pyslice_entry *entry,
                                        term start, term stop, term length) {
    const pyslice_rule *rule = &entry->rule;
    assert(!(rule->flags & PYSLICE_UNKNOWN_STEP));
    start = rule->flags & PYSLICE_UNKNOWN_START ? start : number(algebra, rule->start);
    stop = rule->flags & PYSLICE_UNKNOWN_STOP ? stop : number(algebra, rule->stop);
    pyslice_formula taken = pyslice_rule_is_sized(rule)
                                ? place_sized(algebra, rule, start, stop, length)
                                : place_clamped(algebra, rule, start, stop, length);
    if (rule->min_length > 0) {
        taken.holds = both(algebra, taken.holds, reaches(algebra, length, rule->min_length));
    }
    if (rule->drop_mode == PYSLICE_DROP) {
        taken.holds = both(algebra, taken.holds, is(algebra, taken.count, 1));
    }
    return taken;
}

/* Returns the condition that PYSLICE_NEAR_AXIS sets for one bound. */
static term is_near(pyslice_algebra *in, const pyslice_rule *rule, term bound, term length) {
    if (rule->step > 0) {
        return at_least(in, length, bound);
    }
    term furthest = plus(in, length, 1);
    return between(in, subtract(in, number(in, 0), furthest), bound, furthest);
}

term pyslice_formulate_run_check(pyslice_algebra *algebra, const pyslice_entry *entry, term start,
                                 term stop, term length) {
    const pyslice_rule *rule = &entry->rule;
    assert(!(rule->flags & PYSLICE_UNKNOWN_STEP));
    term runs = reaches(algebra, length, entry->run_min_length);
    if (rule->special.limits == PYSLICE_NEAR_AXIS && (rule->flags & PYSLICE_UNKNOWN_START)) {
        runs = both(algebra, runs, is_near(algebra, rule, start, length));
    }
    if (rule->special.limits == PYSLICE_NEAR_AXIS && (rule->flags & PYSLICE_UNKNOWN_STOP)) {
        runs = both(algebra, runs, is_near(algebra, rule, stop, length));
    }
    return runs;
}

static void formulate_sizes(pyslice_algebra *in, pyslice_split_formula *whole) {
    const pyslice_split_spec *split = whole->split;
    term zero = number(in, 0);
    term left = whole->length;
    term rests = zero; /* minus the number of sizes that are -1 */
    for (int64_t i = 0; i < split->number; i++) {
        term size = whole->values[i];
        whole->holds = both(in, whole->holds, reaches(in, size, split->may_have_rest ? -1 : 0));
        left = subtract(in, left, split->may_have_rest ? most(in, size, zero) : size);
        rests = split->may_have_rest ? add(in, rests, least(in, size, zero)) : rests;
    }
    term is_used_up = split->may_drop_tail ? reaches(in, left, 0) : is(in, left, 0);
    term has_rest = both(in, is(in, rests, -1), reaches(in, left, split->min_rest));
    whole->holds =
        both(in, whole->holds, either(in, has_rest, both(in, reaches(in, rests, 0), is_used_up)));
    whole->size = left;
}

static void formulate_chunks(pyslice_algebra *in, pyslice_split_formula *whole) {
    const pyslice_split_spec *split = whole->split;
    term given = whole->values[0];
    term one = number(in, 1);
    term is_empty = at_least(in, number(in, 0), whole->length);
    whole->size = given;
    if (split->kind == PYSLICE_SPLIT_CHUNKS) {
        whole->size = divide_up(in, whole->length, given);
    } else {
        whole->holds = both(in, whole->holds,
                            both(in, reaches(in, given, split->min_size),
                                 either(in, is_empty, at_least(in, given, one))));
    }
    whole->pieces = choose(in, is_empty, number(in, split->pieces_if_empty),
                           divide_up(in, whole->length, most(in, whole->size, one)));
}

pyslice_split_formula pyslice_formulate_split(pyslice_algebra *algebra,
                                              const pyslice_split_spec *split, const term *values,
                                              term length) {
    pyslice_algebra *in = algebra;
    pyslice_split_formula whole = {
        .holds = reaches(in, length, split->min_length),
        .pieces = number(in, split->number + (split->kind == PYSLICE_SPLIT_INDICES)),
        .split = split,
        .values = values,
        .length = length,
    };
    if (split->max_length < INT64_MAX) {
        whole.holds = both(in, whole.holds, at_least(in, number(in, split->max_length), length));
    }
    switch (split->kind) {
    case PYSLICE_SPLIT_SIZES:
        formulate_sizes(in, &whole);
        break;
    case PYSLICE_SPLIT_INDICES:
        break;
    case PYSLICE_SPLIT_EQUAL:
    case PYSLICE_SPLIT_BALANCED:
        whole.size = divide(in, length, whole.pieces);
        if (split->kind == PYSLICE_SPLIT_EQUAL) {
            term divides = at_least(in, multiply(in, whole.size, whole.pieces), length);
            whole.holds = both(in, whole.holds, divides);
        }
        break;
    case PYSLICE_SPLIT_CEILING: {
        whole.size = divide_up(in, length, whole.pieces);
        term last = subtract(in, length, multiply(in, whole.size, plus(in, whole.pieces, -1)));
        whole.holds = both(in, whole.holds, reaches(in, last, split->min_rest));
        break;
    }
    case PYSLICE_SPLIT_EVERY:
    case PYSLICE_SPLIT_CHUNKS:
        formulate_chunks(in, &whole);
        break;
    }
    return whole;
}

pyslice_formula pyslice_formulate_listed_piece(pyslice_algebra *algebra,
                                               const pyslice_split_formula *whole, int64_t index,
                                               const pyslice_formula *previous) {
    pyslice_algebra *in = algebra;
    const pyslice_split_spec *split = whole->split;
    assert(pyslice_split_is_listed(split) && (index == 0) == (previous == NULL));
    term zero = number(in, 0);
    term length = whole->length;
    pyslice_formula piece = {reaches(in, zero, 0), zero, zero};
    if (split->kind == PYSLICE_SPLIT_SIZES) {
        term size = whole->values[index];
        piece.first = previous == NULL ? zero : add(in, previous->first, previous->count);
        piece.count =
            split->may_have_rest ? choose(in, reaches(in, size, 0), size, whole->size) : size;
        return piece;
    }
    if (index > 0) {
        piece.first = clamp(in, wrap(in, whole->values[index - 1], length), zero, length);
    }
    term end = index == split->number
                   ? length
                   : clamp(in, wrap(in, whole->values[index], length), zero, length);
    piece.count = count_between(in, piece.first, end, 1);
    return piece;
}

pyslice_formula pyslice_formulate_piece(pyslice_algebra *algebra,
                                        const pyslice_split_formula *whole, term index) {
    pyslice_algebra *in = algebra;
    const pyslice_split_spec *split = whole->split;
    assert(!pyslice_split_is_listed(split));
    term length = whole->length;
    term next = plus(in, index, 1);
    pyslice_formula piece = {at_least(in, whole->pieces, next), multiply(in, index, whole->size),
                             whole->size};
    if (split->kind == PYSLICE_SPLIT_BALANCED) {
        term longer = subtract(in, length, multiply(in, whole->size, whole->pieces));
        piece.first = add(in, piece.first, least(in, index, longer));
        piece.count = divide_up(in, subtract(in, length, index), whole->pieces);
    } else if (split->kind != PYSLICE_SPLIT_EQUAL) {
        piece.count = least(in, whole->size, subtract(in, length, piece.first));
    }
    if (split->kind == PYSLICE_SPLIT_EVERY || split->kind == PYSLICE_SPLIT_CHUNKS) {
        /* This equals comparing the index with the number of pieces, but avoids dividing by a size
         * that may be a name. */
        term of_empty = both(in, at_least(in, number(in, 0), length),
                             at_least(in, number(in, split->pieces_if_empty), next));
        piece.holds = either(in, reaches(in, subtract(in, length, piece.first), 1), of_empty);
    }
    return piece;
}
