/* This file runs a dialect's lowering, and works out what the resulting spec leaves unknown. */
#include <assert.h>
#include <string.h>

#include "plan/index_entries.h"
#include "plan/rule.h"

pyslice_status pyslice_blame_op(const pyslice_opdef *def, pyslice_status status,
                                pyslice_error *error) {
    if (error != NULL) {
        char reason[PYSLICE_MESSAGE_SIZE];
        memcpy(reason, error->message, sizeof reason);
        pyslice_set_error(error, status, "%s.%s: %s", def->dialect, def->name, reason);
    }
    return status;
}

#ifndef NDEBUG
/* Checks what the rest of the core takes for granted of any dialect's lowering. */
static bool spec_is_sound(const pyslice_spec *spec) {
    if (spec->is_split) {
        const pyslice_split_spec *split = &spec->split;
        const bool divides = split->kind != PYSLICE_SPLIT_SIZES &&
                             split->kind != PYSLICE_SPLIT_INDICES &&
                             split->kind != PYSLICE_SPLIT_EVERY;
        return split->unknown_pieces ||
               (split->number >= divides && split->rest < split->number && split->total >= 0);
    }
    bool sound = spec->count >= 0 && spec->count <= PYSLICE_MAX_ENTRIES &&
                 pyslice_rule_is_sound(&spec->others.rule);
    int ellipses = 0;
    for (int i = 0; sound && i < spec->count; i++) {
        ellipses += spec->entries[i].kind == PYSLICE_ELLIPSIS;
        sound =
            spec->entries[i].kind != PYSLICE_TAKE || pyslice_rule_is_sound(&spec->entries[i].rule);
    }
    return sound && ellipses <= (spec->by_axis ? 0 : 1);
}
#endif

static bool spec_has_unknown(const pyslice_spec *spec) {
    if (spec->is_split) {
        const pyslice_split_spec *split = &spec->split;
        return split->unknown_axis || split->unknown_pieces || split->unknown != NULL;
    }
    unsigned flags = spec->others.rule.flags;
    for (int i = 0; i < spec->count; i++) {
        if (spec->entries[i].kind == PYSLICE_TAKE) {
            flags |= spec->entries[i].rule.flags;
        }
    }
    return spec->certainty != PYSLICE_KNOWN_AXES || (flags & PYSLICE_UNKNOWN_BOUNDS) != 0;
}

static const char *first_unknown_argument(const pyslice_op *op) {
    for (int i = 0; op->def->params[i].name != NULL; i++) {
        const pyslice_arg *arg = &op->args[i];
        if (arg->form == PYSLICE_ARG_UNKNOWN ||
            (arg->form == PYSLICE_ARG_LIST && arg->unknown != NULL) ||
            (arg->form == PYSLICE_ARG_TEXT && op->spec.has_unknown)) {
            return op->def->params[i].name;
        }
    }
    return NULL;
}

/* Sets the fields one by one, because clearing the whole struct would cost as much as the rest of a
 * lowering. */
static void begin_spec(pyslice_spec *spec, bool is_split, pyslice_entry *entries) {
    spec->is_split = is_split;
    spec->has_unknown = spec->needs_rank = spec->by_axis = spec->allow_repeats = false;
    spec->min_rank = 0;
    spec->max_rank = PYSLICE_MAX_RANK;
    spec->rank_name = spec->axis_name = NULL;
    spec->certainty = PYSLICE_KNOWN_AXES;
    spec->rank_change = spec->count = 0;
    spec->entries = entries;
    spec->others = pyslice_whole_axis;
    static const pyslice_split_spec no_split = {.rest = -1, .max_length = INT64_MAX};
    spec->split = no_split;
}

pyslice_status pyslice_lower(const pyslice_opdef *def, const pyslice_arg *args, int rank,
                             pyslice_entry *entries, pyslice_op *op, pyslice_error *error) {
    assert(rank >= PYSLICE_ANY_RANK && rank <= PYSLICE_MAX_RANK);
    op->def = def;
    op->args = args;
    op->unbound_names = NULL;
    begin_spec(&op->spec, def->kind == PYSLICE_OP_SPLIT, entries);
    const pyslice_status status = def->lower(args, rank, &op->spec, error);
    if (status != PYSLICE_OK) {
        return pyslice_blame_op(def, status, error);
    }
    assert(spec_is_sound(&op->spec));
    op->spec.has_unknown = op->spec.has_unknown || spec_has_unknown(&op->spec);
    op->unknown_name = first_unknown_argument(op);
    return PYSLICE_OK;
}

void pyslice_adopt_index(const pyslice_opdef *def, const pyslice_arg *args, pyslice_entry *entries,
                         int count, pyslice_op *op) {
    op->def = def;
    op->args = args;
    op->unknown_name = op->unbound_names = NULL;
    begin_spec(&op->spec, false, entries);
    op->spec.rank_name = "index";
    op->spec.count = count;
    assert(spec_is_sound(&op->spec) && !spec_has_unknown(&op->spec));
}
