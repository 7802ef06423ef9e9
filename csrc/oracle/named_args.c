/* This file makes an op from named arguments. A lowering trusts its arguments, so they are checked
 * here. */
#include <inttypes.h>
#include <string.h>

#include "plan/params.h"
#include "pyslice/oracle.h"

/* This is a single allocation, which starts with the op. */
typedef struct owned_op {
    pyslice_op op;
    pyslice_arg args[PYSLICE_MAX_PARAMS];
    pyslice_entry entries[PYSLICE_MAX_ENTRIES];
    int64_t copies[]; /* the values of the lists, and the texts */
} owned_op;

pyslice_named_arg pyslice_int_arg(const char *name, int64_t value) {
    return (pyslice_named_arg){name, {.form = PYSLICE_ARG_SCALAR, .scalar = value}};
}

pyslice_named_arg pyslice_list_arg(const char *name, const int64_t *values, size_t count) {
    const int64_t clamped = count < INT64_MAX ? (int64_t)count : INT64_MAX;
    return (pyslice_named_arg){name,
                               {.form = PYSLICE_ARG_LIST, .count = clamped, .values = values}};
}

pyslice_named_arg pyslice_text_arg(const char *name, const char *text) {
    const int64_t count = text != NULL ? (int64_t)strlen(text) : 0;
    return (pyslice_named_arg){name, {.form = PYSLICE_ARG_TEXT, .count = count, .text = text}};
}

static pyslice_status check_form(const pyslice_param *param, const pyslice_arg *arg,
                                 pyslice_error *error) {
    const bool is_int = arg->form == PYSLICE_ARG_SCALAR;
    const bool is_list = arg->form == PYSLICE_ARG_LIST && (arg->values != NULL || arg->count == 0);
    bool fits = is_int || is_list;
    const char *wanted = "an integer or a list";
    switch (param->type) {
    case PYSLICE_INT:
        fits = is_int;
        wanted = "an integer";
        break;
    case PYSLICE_BOOL:
        fits = is_int && (arg->scalar == 0 || arg->scalar == 1);
        wanted = "0 or 1";
        break;
    case PYSLICE_INTS:
        fits = is_list;
        wanted = "a list";
        break;
    case PYSLICE_BITS:
        fits = is_list || (is_int && arg->scalar >= 0);
        wanted = "a list, or an integer from 0 up";
        break;
    case PYSLICE_INDEX:
        fits = arg->form == PYSLICE_ARG_TEXT && arg->text != NULL;
        wanted = "text";
        break;
    case PYSLICE_INT_OR_INTS:
    case PYSLICE_MASK:
        break;
    }
    return fits ? PYSLICE_OK
                : PYSLICE_FAIL(error, PYSLICE_INVALID_ARGUMENT, "%s must be %s", param->name,
                               wanted);
}

/* Converts an integer or a list of bits to a mask. An integer is read in two's complement, so a
 * negative one sets all the later bits. */
static pyslice_status convert_to_mask(const char *name, pyslice_arg *arg, pyslice_error *error) {
    pyslice_mask mask = {.beyond = 0};
    if (arg->form == PYSLICE_ARG_SCALAR) {
        memset(mask.words, arg->scalar < 0 ? 0xFF : 0, sizeof mask.words);
        mask.words[0] = (uint64_t)arg->scalar;
        mask.beyond = arg->scalar < 0 ? 2 : 0;
    }
    for (int64_t i = 0; arg->form == PYSLICE_ARG_LIST && i < arg->count; i++) {
        const int64_t bit = arg->values[i];
        if (bit != 0 && bit != 1) {
            return PYSLICE_FAIL(error, PYSLICE_INVALID_ARGUMENT,
                                "%s[%" PRId64 "] = %" PRId64 " is no bit; 0 and 1 are allowed",
                                name, i, bit);
        }
        pyslice_add_mask_bit(&mask, i, bit == 1);
    }
    *arg = (pyslice_arg){.form = PYSLICE_ARG_MASK, .mask = mask};
    return PYSLICE_OK;
}

static pyslice_status read_arg(const pyslice_param *param, const pyslice_arg *given,
                               pyslice_arg *arg, pyslice_error *error) {
    if (given == NULL) {
        pyslice_set_default(param, arg);
        return param->flags & PYSLICE_OPTIONAL
                   ? PYSLICE_OK
                   : PYSLICE_FAIL(error, PYSLICE_INVALID_ARGUMENT, "%s is missing", param->name);
    }
    PYSLICE_TRY(check_form(param, given, error));
    const bool is_mask = pyslice_is_mask(param);
    const int64_t limit = pyslice_list_limit(is_mask ? PYSLICE_PACKED : param->flags);
    if (given->form == PYSLICE_ARG_LIST && given->count > limit) {
        return PYSLICE_FAIL(error, PYSLICE_LIMIT_EXCEEDED,
                            "%s has %" PRId64 " entries; at most %" PRId64 " are allowed",
                            param->name, given->count, limit);
    }
    *arg = *given;
    return is_mask ? convert_to_mask(param->name, arg, error) : PYSLICE_OK;
}

static int find_param(const pyslice_opdef *def, const char *name) {
    for (int i = 0; def->params[i].name != NULL; i++) {
        if (strcmp(def->params[i].name, name) == 0) {
            return i;
        }
    }
    return -1;
}

/* Fills `args` in the order of the parameters. Lists and texts still point to the caller's
 * memory. */
static pyslice_status read_args(const pyslice_opdef *def, const pyslice_named_arg *named,
                                size_t count, pyslice_arg *args, pyslice_error *error) {
    const pyslice_arg *given[PYSLICE_MAX_PARAMS] = {NULL};
    for (size_t i = 0; i < count; i++) {
        if (named == NULL || named[i].name == NULL) {
            return PYSLICE_FAIL(error, PYSLICE_INVALID_ARGUMENT, "args[%zu] has no name", i);
        }
        const int place = find_param(def, named[i].name);
        if (place < 0 || given[place] != NULL) {
            return PYSLICE_FAIL(error, PYSLICE_INVALID_ARGUMENT, "%s %s", named[i].name,
                                place < 0 ? "is none of its parameters" : "is given twice");
        }
        given[place] = &named[i].value;
    }
    for (int i = 0; def->params[i].name != NULL; i++) {
        PYSLICE_TRY(read_arg(&def->params[i], given[i], &args[i], error));
    }
    return PYSLICE_OK;
}

static size_t words_to_copy(const pyslice_arg *arg) {
    if (arg->form == PYSLICE_ARG_TEXT) {
        return ((size_t)arg->count / sizeof(int64_t)) + 1; /* with its NUL */
    }
    return arg->form == PYSLICE_ARG_LIST ? (size_t)arg->count : 0;
}

static owned_op *copy_args(const pyslice_arg args[PYSLICE_MAX_PARAMS]) {
    size_t words = 0;
    for (int i = 0; i < PYSLICE_MAX_PARAMS; i++) {
        words += words_to_copy(&args[i]);
    }
    owned_op *owned = pyslice_allocate(1, sizeof *owned + (words * sizeof(int64_t)));
    if (owned == NULL) {
        return NULL;
    }
    int64_t *room = owned->copies;
    for (int i = 0; i < PYSLICE_MAX_PARAMS; i++) {
        pyslice_arg *arg = &owned->args[i];
        *arg = args[i];
        if (arg->form == PYSLICE_ARG_TEXT) {
            arg->text = memcpy(room, arg->text, (size_t)arg->count + 1);
        } else if (arg->form == PYSLICE_ARG_LIST) {
            const size_t bytes = (size_t)arg->count * sizeof *room;
            arg->values = bytes > 0 ? memcpy(room, arg->values, bytes) : room;
        }
        room += words_to_copy(arg);
    }
    return owned;
}

pyslice_status pyslice_create_op(const char *dialect, const char *name,
                                 const pyslice_named_arg *args, size_t count, pyslice_op **op,
                                 pyslice_error *error) {
    if (op != NULL) {
        *op = NULL;
    }
    if (dialect == NULL || name == NULL || op == NULL) {
        return PYSLICE_FAIL(error, PYSLICE_INVALID_ARGUMENT, "dialect, name or op is NULL");
    }
    const pyslice_opdef *def = pyslice_find_opdef(dialect, name);
    if (def == NULL) {
        return PYSLICE_FAIL(error, PYSLICE_INVALID_ARGUMENT, "there is no op %s.%s", dialect, name);
    }
    pyslice_arg borrowed[PYSLICE_MAX_PARAMS] = {{.form = PYSLICE_ARG_NONE}};
    pyslice_status status = read_args(def, args, count, borrowed, error);
    if (status != PYSLICE_OK) {
        return pyslice_blame_op(def, status, error);
    }
    owned_op *owned = copy_args(borrowed);
    if (owned == NULL) {
        return PYSLICE_FAIL(error, PYSLICE_OUT_OF_MEMORY, "there is no memory for the op");
    }
    status = pyslice_lower(def, owned->args, PYSLICE_ANY_RANK, owned->entries, &owned->op, error);
    if (status == PYSLICE_OK) {
        *op = &owned->op;
    } else {
        pyslice_release(owned);
    }
    return status;
}

void pyslice_destroy_op(pyslice_op *op) {
    if (op != NULL) {
        pyslice_release(op);
    }
}
