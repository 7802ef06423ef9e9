/* Every dialect uses these functions to read arguments, which may be unknown, and to make rules of
 * them. */
#ifndef PYSLICE_LOWERING_H
#define PYSLICE_LOWERING_H

#include <inttypes.h>

#include "plan/special_values.h"

/* Wraps a dialect's table of ops in the form that the registry lists. */
#define PYSLICE_DIALECT(name, ops) {name, ops, (int)(sizeof(ops) / sizeof((ops)[0]))}

enum {
    PYSLICE_OR_NONE = PYSLICE_OPTIONAL | PYSLICE_NULLABLE,
    PYSLICE_OPTION = PYSLICE_OPTIONAL | PYSLICE_KEYWORD,
};

typedef struct pyslice_value {
    int64_t value; /* 0 if it is not known */
    bool known;
} pyslice_value;

/* A list has one of these counts if it has no length of its own. */
enum { PYSLICE_UNKNOWN_COUNT = -1, PYSLICE_OMITTED = -2 };

/* This is a named argument, seen as a list. An integer is a list of one item. */
typedef struct pyslice_list {
    const char *name;
    const int64_t *values;
    const uint8_t *unknown;
    int64_t count;
    bool is_scalar;
} pyslice_list;

static inline pyslice_list pyslice_list_of(const pyslice_arg *arg, const char *name) {
    if (arg->form == PYSLICE_ARG_LIST) {
        return (pyslice_list){name, arg->values, arg->unknown, arg->count, false};
    }
    const int64_t count = arg->form == PYSLICE_ARG_NONE ? PYSLICE_OMITTED : PYSLICE_UNKNOWN_COUNT;
    return (pyslice_list){name, NULL, NULL, count, false};
}

/* Reads a parameter that is always one integer, so that its count is 1 even if its value is
 * unknown. */
static inline pyslice_list pyslice_single(const pyslice_arg *arg, const char *name) {
    static const int64_t zero = 0;
    static const uint8_t unknown = 1;
    return arg->form == PYSLICE_ARG_UNKNOWN ? (pyslice_list){name, &zero, &unknown, 1, true}
                                            : (pyslice_list){name, &arg->scalar, NULL, 1, true};
}

static inline pyslice_list pyslice_single_or_list(const pyslice_arg *arg, const char *name) {
    return arg->form == PYSLICE_ARG_SCALAR ? pyslice_single(arg, name) : pyslice_list_of(arg, name);
}

static inline pyslice_value pyslice_known(int64_t value) { return (pyslice_value){value, true}; }

static inline pyslice_value pyslice_unknown(void) { return (pyslice_value){0, false}; }

static inline pyslice_value pyslice_scalar(const pyslice_arg *arg) {
    return arg->form == PYSLICE_ARG_SCALAR ? pyslice_known(arg->scalar) : pyslice_unknown();
}

/* Returns item `index`, or `fallback` if the list was omitted. */
static inline pyslice_value pyslice_item_or(const pyslice_list *list, int64_t index,
                                            int64_t fallback) {
    if (list->count < 0) {
        return list->count == PYSLICE_OMITTED ? pyslice_known(fallback) : pyslice_unknown();
    }
    return (pyslice_value){list->values[index], list->unknown == NULL || !list->unknown[index]};
}

static inline pyslice_value pyslice_item(const pyslice_list *list, int64_t index) {
    return pyslice_item_or(list, index, 0);
}

static inline bool pyslice_is(pyslice_value value, int64_t wanted) {
    return value.known && value.value == wanted;
}

/* Fails with "name[index] is value, but <demand>". */
pyslice_status pyslice_refuse_item(const pyslice_list *list, int64_t index, pyslice_status status,
                                   const char *demand, pyslice_error *error);

pyslice_status pyslice_refuse_counts(const pyslice_list *first, const pyslice_list *second,
                                     pyslice_error *error);

/* Finds the length that the lists share, and refuses if two differ. Lists that are omitted or
 * unknown do not count. If all of them are, the length is PYSLICE_UNKNOWN_COUNT. */
static inline pyslice_status pyslice_common_count(const pyslice_list *const *lists, int list_count,
                                                  int *count, pyslice_error *error) {
    const pyslice_list *first = NULL;
    *count = PYSLICE_UNKNOWN_COUNT;
    for (int i = 0; i < list_count; i++) {
        if (lists[i]->count < 0) {
            continue;
        }
        if (first == NULL) {
            first = lists[i];
            *count = (int)first->count;
        } else if (lists[i]->count != first->count) {
            return pyslice_refuse_counts(first, lists[i], error);
        }
    }
    return PYSLICE_OK;
}

/* Refuses a step of 0, and a negative one if the op only goes `forward`. */
static inline pyslice_status pyslice_check_step(const pyslice_list *steps, int64_t index,
                                                bool forward, pyslice_error *error) {
    const pyslice_value step = pyslice_item_or(steps, index, 1);
    if (pyslice_is(step, 0)) {
        return pyslice_refuse_item(steps, index, PYSLICE_ZERO_STEP,
                                   forward ? "it must be positive" : "a step must not be 0", error);
    }
    if (forward && step.value < 0) {
        return pyslice_refuse_item(steps, index, PYSLICE_NEGATIVE_STEP, "it must be positive",
                                   error);
    }
    return PYSLICE_OK;
}

static inline pyslice_status pyslice_check_not_negative(const pyslice_list *list, int64_t index,
                                                        pyslice_status status,
                                                        pyslice_error *error) {
    if (pyslice_item(list, index).value < 0) {
        return pyslice_refuse_item(list, index, status, "it must not be negative", error);
    }
    return PYSLICE_OK;
}

static inline pyslice_rule pyslice_make_rule(pyslice_bounds_mode bounds_mode, pyslice_value start,
                                             pyslice_value stop, pyslice_value step) {
    return (pyslice_rule){
        .start = start.value,
        .stop = stop.value,
        .step = step.known ? step.value : 1,
        .bounds_mode = (uint8_t)bounds_mode,
        .flags = (uint8_t)((start.known ? 0 : PYSLICE_UNKNOWN_START) |
                           (stop.known ? 0 : PYSLICE_UNKNOWN_STOP) |
                           (step.known ? 0 : PYSLICE_UNKNOWN_STEP)),
    };
}

/* Returns the rule of an integer index that may be unknown. */
static inline pyslice_rule pyslice_index_rule(pyslice_value index) {
    return pyslice_position_rule(index.value, index.known ? 0 : PYSLICE_UNKNOWN_START);
}

/* Marks an unknown step as positive, for an op that refuses negative steps. */
static inline pyslice_rule pyslice_forward(pyslice_rule rule) {
    if (rule.flags & PYSLICE_UNKNOWN_STEP) {
        rule.flags |= PYSLICE_STEP_IS_POSITIVE;
    }
    return rule;
}

/* Returns the rule `::step`. */
static inline pyslice_rule pyslice_step_rule(pyslice_value step) {
    pyslice_rule rule =
        pyslice_make_rule(PYSLICE_CLAMPED, pyslice_known(0), pyslice_known(0), step);
    rule.flags |= PYSLICE_OPEN_START | PYSLICE_OPEN_STOP;
    return rule;
}

/* Sets the fields one by one, because compilers clear a whole struct of this size with a slow
 * string instruction. */
static inline void pyslice_set_entry(pyslice_entry *entry, pyslice_rule rule,
                                     const char *start_name, const char *stop_name, int position) {
    entry->rule = rule;
    entry->axis = 0;
    entry->run_min_length = 0;
    entry->start_name = start_name;
    entry->stop_name = stop_name;
    entry->limit = (pyslice_origin){NULL, 0};
    entry->position = position;
    entry->kind = PYSLICE_TAKE;
}

/* Appends an entry that comes from the same place in two lists. */
static inline pyslice_entry *pyslice_add_entry(pyslice_spec *spec, pyslice_rule rule,
                                               const pyslice_list *starts,
                                               const pyslice_list *stops) {
    const int position = spec->count++;
    pyslice_entry *entry = &spec->entries[position];
    pyslice_set_entry(entry, rule, starts->name, stops->name, starts->is_scalar ? -1 : position);
    return entry;
}

/* Counts the axes for lists that have an item for every axis, and requires the input to have that
 * rank. If none of the lists has a length, the count is `rank`. */
static inline pyslice_status pyslice_count_axes(const pyslice_list *const *lists, int list_count,
                                                int rank, pyslice_spec *spec, int *count,
                                                pyslice_error *error) {
    PYSLICE_TRY(pyslice_common_count(lists, list_count, count, error));
    if (*count == PYSLICE_UNKNOWN_COUNT) {
        spec->has_unknown = true;
        spec->needs_rank = true;
        *count = rank;
    } else {
        spec->min_rank = *count;
        spec->max_rank = *count;
        spec->rank_name = lists[0]->name;
    }
    return PYSLICE_OK;
}

#endif
