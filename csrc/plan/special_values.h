/* A rule's special values, applied to the bounds that are known. symbolic/formulas.c does the same
 * for bounds that are expressions.
 *
 * Each special value is rewritten in plain terms as the op is lowered. For example, a size of -1
 * from 2 becomes `2:` with a least length of 2. So resolving and reasoning never meet one. */
#ifndef PYSLICE_SPECIAL_VALUES_H
#define PYSLICE_SPECIAL_VALUES_H

#include "plan/index_entries.h"
#include "plan/rule.h"

/* Returns whether the bounds are -1:0, or could be once they are known. */
static inline bool pyslice_may_be_minus_one_to_0(const pyslice_rule *rule) {
    return (rule->start == -1 || (rule->flags & PYSLICE_UNKNOWN_START)) && rule->stop == 0;
}

/* Gives a range of PYSLICE_INSIDE_AXIS the least length on which neither bound is clamped. */
static inline void pyslice_keep_inside(pyslice_entry *entry) {
    pyslice_rule *rule = &entry->rule;
    const bool has_stop = !(rule->flags & (PYSLICE_OPEN_STOP | PYSLICE_UNKNOWN_STOP));
    assert(rule->start >= 0 && rule->step > 0 && (!has_stop || rule->stop >= rule->start));
    const pyslice_origin furthest = has_stop ? (pyslice_origin){entry->stop_name, rule->stop}
                                             : (pyslice_origin){entry->start_name, rule->start};
    if (furthest.value > rule->min_length) {
        rule->min_length = furthest.value;
        entry->limit = furthest;
    }
}

/* Applies PYSLICE_NEAR_AXIS to one bound. An open or unknown bound is stored as 0, which passes. */
static inline void pyslice_keep_near(pyslice_entry *entry, const char *name, int64_t bound) {
    int64_t least = bound;
    if (entry->rule.step < 0) {
        least = bound < 0 ? -(bound + 1) : bound - 1;
    }
    if (least > entry->run_min_length) {
        entry->run_min_length = least;
        entry->limit = (pyslice_origin){name, bound};
    }
}

static inline void pyslice_apply_special_meaning(pyslice_rule *rule) {
    switch ((pyslice_special_meaning)rule->special.meaning) {
    case PYSLICE_NOTHING_SPECIAL:
        break;
    case PYSLICE_MINUS_ONE_IS_END:
        if (rule->stop == -1 && pyslice_rule_is_sized(rule)) {
            rule->bounds_mode = PYSLICE_CLAMPED;
            pyslice_open_stop(rule);
        } else if (rule->stop == -1) {
            rule->stop = INT64_MAX; /* This clamps as the length would, in either direction. */
        }
        break;
    case PYSLICE_LARGEST_STOP_IS_OPEN:
        if (rule->stop == INT32_MAX || rule->stop == INT64_MAX) {
            pyslice_open_stop(rule);
        }
        break;
    case PYSLICE_LOW_INDEX_IS_FIRST:
        if (rule->start < -1) {
            rule->bounds_mode = PYSLICE_SLIDING;
        }
        break;
    case PYSLICE_MINUS_ONE_TO_0_IS_LAST:
        if (pyslice_may_be_minus_one_to_0(rule) && (rule->flags & PYSLICE_UNKNOWN_BOUNDS)) {
            /* With both bounds unknown the rule may take any one element, the last included. */
            rule->start = 0;
            rule->flags |= PYSLICE_UNKNOWN_START | PYSLICE_UNKNOWN_STOP;
        } else if (pyslice_may_be_minus_one_to_0(rule)) {
            *rule = pyslice_position_rule(-1, 0);
        }
        break;
    }
}

/* Gives an entry its framework's special values, and applies them to its known bounds. The entry
 * must hold the bounds as the user wrote them. */
static inline void pyslice_set_special_values(pyslice_entry *entry, pyslice_bound_limits limits,
                                              pyslice_special_meaning meaning) {
    pyslice_rule *rule = &entry->rule;
    rule->special = (pyslice_special_values){(uint8_t)limits, (uint8_t)meaning};
    if (limits == PYSLICE_NEAR_AXIS) {
        pyslice_keep_near(entry, entry->start_name, rule->start);
        pyslice_keep_near(entry, entry->stop_name, rule->stop);
    }
    pyslice_apply_special_meaning(rule);
    /* A sized rule refuses to leave its axis by itself. */
    if (limits == PYSLICE_INSIDE_AXIS && !pyslice_rule_is_sized(rule)) {
        pyslice_keep_inside(entry);
    }
}

#endif
