/* This file reads and writes the text of a basic NumPy index of plain numbers, such as
 * "1:, ..., None, ::-1". A "?" stands for a number that is unknown. */
#include <assert.h>
#include <string.h>

#include "plan/index_entries.h"
#include "platform/checked.h"
#include "pyslice/plan.h"

typedef struct {
    const char *text;
    int64_t size;
    int64_t at;
    int entry;
    pyslice_error *error;
} reader;

typedef enum { ABSENT, NONE, NUMBER, UNKNOWN } value_kind;

typedef struct {
    value_kind kind;
    int64_t number;
} value;

static bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

/* Skips white space, and returns the next character, or 0 at the end. */
static char peek(reader *in) {
    while (in->at < in->size && is_space(in->text[in->at])) {
        in->at++;
    }
    return (char)(in->at < in->size ? in->text[in->at] : 0);
}

static bool at_end(reader *in) { return peek(in) == '\0' && in->at == in->size; }

static bool accept(reader *in, const char *word) {
    if (peek(in) != word[0]) {
        return false;
    }
    const size_t size = strlen(word);
    if ((size_t)(in->size - in->at) < size || memcmp(in->text + in->at, word, size) != 0) {
        return false;
    }
    in->at += (int64_t)size;
    return true;
}

static bool digit_at(const reader *in, int64_t at) {
    return at < in->size && in->text[at] >= '0' && in->text[at] <= '9';
}

static bool is_printable(char c) { return c >= ' ' && c <= '~'; }

static pyslice_status refuse(reader *in) {
    const char next = peek(in);
    if (!at_end(in) && !is_printable(next)) {
        return PYSLICE_FAIL(in->error, PYSLICE_INVALID_ARGUMENT,
                            "index[%d] has the byte 0x%02x, but only printable ASCII is allowed",
                            in->entry, (unsigned)(unsigned char)next);
    }
    const char *rest = in->text + in->at;
    int shown = 0;
    while (shown < pyslice_min(in->size - in->at, 24) && is_printable(rest[shown])) {
        shown++;
    }
    const char *what = "not understood";
    if (next == '[' || next == '(') {
        what = "an array, which is no basic index";
    } else if (accept(in, "True") || accept(in, "False")) {
        what = "a boolean, which is no basic index";
    }
    return PYSLICE_FAIL(in->error, PYSLICE_INVALID_ARGUMENT,
                        "index[%d] is %s, at '%.*s'; integers, slices, ... and None are allowed",
                        in->entry, what, shown, rest);
}

static pyslice_status read_value(reader *in, value *result) {
    *result = (value){ABSENT, 0};
    if (accept(in, "None") || accept(in, "newaxis") || accept(in, "np.newaxis")) {
        result->kind = NONE;
        return PYSLICE_OK;
    }
    if (accept(in, "?")) {
        result->kind = UNKNOWN;
        return PYSLICE_OK;
    }
    const bool negative = accept(in, "-");
    const bool has_sign = negative || accept(in, "+");
    (void)peek(in);
    for (; digit_at(in, in->at); in->at++) {
        const int digit = in->text[in->at] - '0';
        int64_t shifted = 0;
        if (pyslice_mul_overflows(result->number, 10, &shifted)) {
            shifted = negative ? INT64_MIN : INT64_MAX;
        }
        *result = (value){NUMBER, pyslice_add_saturating(shifted, negative ? -digit : digit)};
        if (digit_at(in, in->at + 2) && in->text[in->at + 1] == '_') {
            in->at++; /* An underscore may stand between two digits. */
        }
    }
    return has_sign && result->kind != NUMBER ? refuse(in) : PYSLICE_OK;
}

static unsigned bound_flags(value bound, unsigned open, unsigned unknown) {
    if (bound.kind == UNKNOWN) {
        return unknown;
    }
    return bound.kind == NUMBER ? 0 : open;
}

static pyslice_status read_slice(reader *in, value start, pyslice_rule *rule) {
    value stop;
    value step = {ABSENT, 0};
    PYSLICE_TRY(read_value(in, &stop));
    if (accept(in, ":")) {
        PYSLICE_TRY(read_value(in, &step));
    }
    if (step.kind == NUMBER && step.number == 0) {
        return PYSLICE_FAIL(in->error, PYSLICE_ZERO_STEP,
                            "index[%d] has a step of 0; any other is allowed", in->entry);
    }
    *rule = (pyslice_rule){
        .start = start.number,
        .stop = stop.number,
        .step = step.kind == NUMBER ? step.number : 1,
        .flags = (uint8_t)(bound_flags(start, PYSLICE_OPEN_START, PYSLICE_UNKNOWN_START) |
                           bound_flags(stop, PYSLICE_OPEN_STOP, PYSLICE_UNKNOWN_STOP) |
                           bound_flags(step, 0, PYSLICE_UNKNOWN_STEP)),
    };
    return PYSLICE_OK;
}

static pyslice_status read_entry(reader *in, pyslice_entry *entry) {
    pyslice_begin_index_entry(entry, in->entry);
    if (accept(in, "...") || accept(in, "Ellipsis")) {
        entry->kind = PYSLICE_ELLIPSIS;
        return PYSLICE_OK;
    }
    value first;
    PYSLICE_TRY(read_value(in, &first));
    if (accept(in, ":")) {
        return read_slice(in, first, &entry->rule);
    }
    if (first.kind == ABSENT) {
        return refuse(in);
    }
    if (first.kind == NONE) {
        entry->kind = PYSLICE_NEW_AXIS;
        return PYSLICE_OK;
    }
    entry->rule = pyslice_position_rule(first.number, bound_flags(first, 0, PYSLICE_UNKNOWN_START));
    return PYSLICE_OK;
}

pyslice_status pyslice_parse_index(const char *text, int64_t size, pyslice_spec *spec,
                                   pyslice_error *error) {
    reader in = {text, size, 0, 0, error};
    spec->rank_name = "index";
    spec->count = 0;
    if (accept(&in, "(") && accept(&in, ")") && at_end(&in)) {
        return PYSLICE_OK;
    }
    bool has_ellipsis = false;
    for (in.at = 0; !at_end(&in); in.entry++) {
        if (in.entry == PYSLICE_MAX_ENTRIES) {
            return PYSLICE_FAIL(error, PYSLICE_LIMIT_EXCEEDED,
                                "index has more than the %d entries allowed", PYSLICE_MAX_ENTRIES);
        }
        pyslice_entry *entry = &spec->entries[spec->count++];
        PYSLICE_TRY(read_entry(&in, entry));
        if (entry->kind == PYSLICE_ELLIPSIS && has_ellipsis) {
            return PYSLICE_FAIL(error, PYSLICE_MULTIPLE_ELLIPSES,
                                "index[%d] is a second ellipsis; only one is allowed", in.entry);
        }
        has_ellipsis |= entry->kind == PYSLICE_ELLIPSIS;
        if (!at_end(&in) && !accept(&in, ",")) {
            return refuse(&in);
        }
    }
    return PYSLICE_OK;
}

static char *write_word(char *out, const char *word) {
    while (*word != '\0') {
        *out++ = *word++;
    }
    return out;
}

static char *write_bound(char *out, int64_t number, unsigned open, unsigned unknown) {
    if (open || unknown) {
        return write_word(out, open ? "" : "?");
    }
    out = write_word(out, number < 0 ? "-" : "");
    uint64_t rest = pyslice_magnitude(number);
    for (uint64_t higher = rest; higher >= 10; higher /= 10) {
        out++;
    }
    char *digit = out;
    for (; rest >= 10; rest /= 10) {
        *digit-- = (char)('0' + (rest % 10));
    }
    *digit = (char)('0' + rest);
    return out + 1;
}

static char *write_rule(char *out, const pyslice_rule *rule) {
    const unsigned flags = rule->flags;
    out = write_bound(out, rule->start, flags & PYSLICE_OPEN_START, flags & PYSLICE_UNKNOWN_START);
    if (rule->bounds_mode == PYSLICE_SIZED) {
        return out;
    }
    *out++ = ':';
    out = write_bound(out, rule->stop, flags & PYSLICE_OPEN_STOP, flags & PYSLICE_UNKNOWN_STOP);
    if (rule->step != 1 || (flags & PYSLICE_UNKNOWN_STEP)) {
        *out++ = ':';
        out = write_bound(out, rule->step, 0, flags & PYSLICE_UNKNOWN_STEP);
    }
    return out;
}

int64_t pyslice_format_index(const pyslice_entry *entries, int count, char *text) {
    char *out = write_word(text, count == 0 ? "()" : "");
    for (int i = 0; i < count; i++) {
        out = write_word(out, i > 0 ? ", " : "");
        if (entries[i].kind == PYSLICE_TAKE) {
            out = write_rule(out, &entries[i].rule);
        } else {
            out = write_word(out, entries[i].kind == PYSLICE_ELLIPSIS ? "..." : "None");
        }
    }
    assert((size_t)(out - text) < PYSLICE_INDEX_TEXT_SIZE(count));
    *out = '\0';
    return out - text;
}
