/* From the fuzzer's bytes to shapes, and to whatever arguments the binding could pass. */
#include "fuzz.h"

#include <string.h>

enum { MOST_BLOCKS = 1024 };

static const uint8_t *next_byte;
static size_t bytes_left;
static void *blocks[MOST_BLOCKS];
static int block_count;

void begin_input(const uint8_t *bytes, size_t size) {
    next_byte = bytes;
    bytes_left = size;
}

void *take_memory(size_t size) {
    REQUIRE(block_count < MOST_BLOCKS);
    blocks[block_count] = malloc(size); /* NOLINT(*UnixAPI): any access to 0 bytes must trap */
    REQUIRE(blocks[block_count] != NULL);
    return blocks[block_count++];
}

void end_input(void) {
    while (block_count > 0) {
        free(blocks[--block_count]);
    }
}

int draw_below(int limit) {
    if (bytes_left == 0) {
        return 0;
    }
    bytes_left--;
    return *next_byte++ % limit;
}

bool draw_one_in(int odds) { return draw_below(odds) == odds - 1; }

static int successes_left; /* before the one allocation that fails */
static int live_blocks;

static void *allocate(size_t size) {
    if (successes_left-- == 0) {
        return NULL;
    }
    live_blocks++;
    return malloc(size);
}

static void release(void *block) {
    live_blocks -= block != NULL;
    free(block);
}

void draw_failed_allocation(void) {
    successes_left = draw_one_in(4) ? draw_below(draw_one_in(2) ? 8 : 64) : -1;
    pyslice_set_allocator(allocate, release);
}

void require_no_leak(void) { REQUIRE(live_blocks == 0); }

static uint64_t draw_word(void) {
    uint64_t word = 0;
    for (int i = 0; i < 8; i++) {
        word |= (uint64_t)draw_below(256) << (8 * i);
    }
    return word;
}

int64_t draw_integer(void) {
    static const int64_t small[] = {1, 0, -1, 2, -2, 3, -3, 4, 0, 1, -1, 5, -4, 8, 16, -16};
    static const int64_t edges[] = {INT64_MAX, INT32_MAX, INT64_C(1) << 62, UINT32_MAX,
                                    PYSLICE_MAX_PIECES + 1};
    const int kind = draw_below(256);
    if (kind < 192) {
        return small[kind % 16];
    }
    if (kind < 220) {
        return draw_below(256) - 128;
    }
    if (kind < 250) {
        const int64_t edge = edges[kind % 5] - draw_below(4);
        return kind % 2 == 0 ? edge : -edge - 1;
    }
    return (int64_t)draw_word();
}

static int64_t draw_length(void) {
    const int kind = draw_below(64);
    if (kind < 40) {
        return (kind + 3) % 10;
    }
    if (kind < 60) {
        return draw_below(256) << (kind % 10 == 0 ? 4 : 0);
    }
    const int64_t length = draw_integer();
    return length < 0 ? -(length + 1) : length;
}

int draw_shape(int64_t *shape) {
    const bool deep = draw_one_in(32);
    const int rank = deep ? draw_below(PYSLICE_MAX_RANK + 1) : (draw_below(6) + 2) % 6;
    for (int axis = 0; axis < rank; axis++) {
        shape[axis] = deep && !draw_one_in(8) ? 1 : draw_length();
    }
    return rank;
}

static void draw_list(const pyslice_param *param, int usual_count, bool may_be_unknown,
                      pyslice_arg *arg) {
    int count = draw_one_in(8) ? draw_below(PYSLICE_MAX_ENTRIES + 1) : usual_count;
    if (param->flags & (PYSLICE_PACKED | PYSLICE_PER_PIECE)) {
        count = count * (1 + draw_below(4)) + (count < PYSLICE_MAX_ENTRIES - 2 ? draw_below(8) : 0);
    }
    int64_t *values = take_memory((size_t)count * sizeof *values);
    uint8_t *unknown = take_memory((size_t)count);
    *arg = (pyslice_arg){.form = PYSLICE_ARG_LIST, .count = count, .values = values};
    const bool counts_up = draw_one_in(8); /* as a list of distinct axes does */
    for (int i = 0; i < count; i++) {
        unknown[i] = may_be_unknown && draw_one_in(3);
        values[i] = counts_up ? i : draw_integer();
        if (unknown[i]) {
            values[i] = 0;
            arg->unknown = unknown;
        }
    }
}

static void draw_mask(pyslice_arg *arg) {
    *arg = (pyslice_arg){.form = PYSLICE_ARG_MASK, .mask = {.beyond = 0}};
    const int kind = draw_below(32);
    if (kind == 31) {
        arg->mask = (pyslice_mask){{draw_word(), draw_word()}, draw_below(3)};
    } else if (kind >= 20) {
        arg->mask.words[0] = (uint64_t)draw_below(256);
    }
}

static void draw_text(int entries, pyslice_arg *arg) {
    static const char *const words[] = {":", "::-1", "None", "...", "?", "?:", "::?", ""};
    char text[PYSLICE_INDEX_TEXT_SIZE(PYSLICE_MAX_ENTRIES)];
    size_t size = 0;
    for (int i = 0; i < entries; i++) {
        const int kind = draw_below(16);
        if (kind < 8) {
            size += (size_t)sprintf(text + size, "%s", words[kind]);
        }
        for (int part = 0; kind >= 8 && part <= kind % 3; part++) {
            size += (size_t)sprintf(text + size, &":%lld"[part == 0], (long long)draw_integer());
        }
        text[size++] = (char)(draw_one_in(32) ? draw_below(256) : ',');
    }
    *arg = (pyslice_arg){.form = PYSLICE_ARG_TEXT, .count = (int64_t)size};
    arg->text = memcpy(take_memory(size), text, size);
}

static void draw_argument(const pyslice_param *param, int usual_count, bool may_be_unknown,
                          pyslice_arg *arg) {
    may_be_unknown &= (param->flags & PYSLICE_STATIC) == 0;
    *arg = (pyslice_arg){.form = PYSLICE_ARG_SCALAR, .scalar = param->fallback};
    if ((param->flags & PYSLICE_NULLABLE) && draw_one_in(3)) {
        arg->form = PYSLICE_ARG_NONE;
    } else if (param->type == PYSLICE_MASK || param->type == PYSLICE_BITS) {
        draw_mask(arg);
    } else if (param->type == PYSLICE_INDEX) {
        draw_text(usual_count, arg);
    } else if (param->type == PYSLICE_BOOL) {
        arg->scalar = draw_below(2);
    } else if (may_be_unknown && draw_one_in(4)) {
        arg->form = PYSLICE_ARG_UNKNOWN;
    } else if (param->type == PYSLICE_INTS ||
               (param->type == PYSLICE_INT_OR_INTS && draw_one_in(2))) {
        draw_list(param, usual_count, may_be_unknown, arg);
    } else if ((param->flags & PYSLICE_OPTIONAL) == 0 || draw_one_in(2)) {
        arg->scalar = draw_integer();
    }
}

void require_worded(pyslice_status status, const pyslice_error *error) {
    REQUIRE(error->status == status);
    REQUIRE(pyslice_status_name(status)[0] != '\0');
    const size_t size = strlen(error->message);
    REQUIRE(size > 0 && size < PYSLICE_MESSAGE_SIZE && strstr(error->message, "(null)") == NULL);
}

static void show_op(const pyslice_opdef *def, const pyslice_arg *args) {
    (void)fprintf(stderr, "%s.%s(", def->dialect, def->name);
    for (int i = 0; def->params[i].name != NULL; i++) {
        const pyslice_arg *arg = &args[i];
        (void)fprintf(stderr, "%s=", def->params[i].name);
        if (arg->form == PYSLICE_ARG_LIST) {
            (void)fputs("[", stderr);
            for (int64_t k = 0; k < arg->count; k++) {
                const bool unknown = arg->unknown != NULL && arg->unknown[k];
                (void)fprintf(stderr, unknown ? "ps.UNKNOWN, " : "%lld, ",
                              (long long)arg->values[k]);
            }
            (void)fputs("], ", stderr);
        } else if (arg->form == PYSLICE_ARG_TEXT) {
            (void)fprintf(stderr, "'%.*s', ", (int)arg->count, arg->text);
        } else if (arg->form == PYSLICE_ARG_MASK) {
            (void)fprintf(stderr, "0x%llx%016llx, ", (unsigned long long)arg->mask.words[1],
                          (unsigned long long)arg->mask.words[0]);
        } else if (arg->form == PYSLICE_ARG_SCALAR) {
            (void)fprintf(stderr, "%lld, ", (long long)arg->scalar);
        } else {
            (void)fputs(arg->form == PYSLICE_ARG_NONE ? "None, " : "ps.UNKNOWN, ", stderr);
        }
    }
    (void)fputs(")\n", stderr);
}

const pyslice_op *draw_op(int rank, bool may_split) {
    int dialect_count = 1;
    while (pyslice_dialects[dialect_count] != NULL) {
        dialect_count++;
    }
    const pyslice_dialect *dialect = pyslice_dialects[draw_below(dialect_count)];
    const pyslice_opdef *def = &dialect->ops[draw_below(dialect->count)];
    if (def->kind == PYSLICE_OP_SPLIT && !may_split) {
        return NULL;
    }
    const int usual_count = draw_one_in(2) ? draw_below(rank + 3) : rank;
    const bool may_be_unknown = draw_one_in(16);
    pyslice_arg *args = take_memory(PYSLICE_MAX_PARAMS * sizeof *args);
    for (int i = 0; def->params[i].name != NULL; i++) {
        draw_argument(&def->params[i], usual_count, may_be_unknown, &args[i]);
    }
    if (verbose) {
        show_op(def, args);
    }
    pyslice_op *op = take_memory(sizeof *op);
    pyslice_entry *entries = take_memory(PYSLICE_MAX_ENTRIES * sizeof *entries);
    pyslice_error error;
    const pyslice_status status = pyslice_lower(def, args, PYSLICE_ANY_RANK, entries, op, &error);
    if (status != PYSLICE_OK) {
        require_worded(status, &error);
        return NULL;
    }
    return op;
}
