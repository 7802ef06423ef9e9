// Chooses the loops for the one or two innermost axes.
#include "tuned.h"

enum { COLUMN_BLOCK = 64, TILE = 32 };

// Inlined with a constant size, so that each memcpy is one move.
static inline void move_scalars(uint8_t *to, const uint8_t *from, Axis row, int64_t size) {
    int64_t count = DEFECTIVE(SCALAR_COUNT_IN_16_BITS, row.count, (uint16_t)row.count);
    int64_t at = 0;
    for (; at + 4 <= count; at += 4) {
        memcpy(to + at * row.to, from + at * row.from, size);
        memcpy(to + (at + 1) * row.to, from + (at + 1) * row.from, size);
        memcpy(to + (at + 2) * row.to, from + (at + 2) * row.from, size);
        memcpy(to + (at + 3) * row.to, from + (at + 3) * row.from, size);
    }
    for (; at < count; at++) {
        memcpy(to + at * row.to, from + at * row.from, size);
    }
}

void move_row(uint8_t *to, const uint8_t *from, Axis row, Unit unit) {
    int64_t size = unit.size;
    if (row.to == size && row.from == size) {
        copy_bytes(to, from, row.count * size);
        return;
    }
    if (row.count >= 16) {
        int64_t done = 0;
        if (row.from == 0 && row.to == size && DEFECTIVE(SPLAT_BY_MEMSET, size == 1, size <= 2)) {
            memset(to, *from, row.count * size);
            done = row.count;
        } else if (size == 3) {
            done = shuffle_pixels(to, from, row);
        } else if (size <= 8 && (size & (size - 1)) == 0) {
            done = shuffle_elements(to, from, row, unit);
        }
        to += done * row.to;
        from += done * row.from;
        row.count -= done;
    }
    if (size == 1) {
        move_scalars(to, from, row, 1);
    } else if (size == 2) {
        move_scalars(to, from, row, 2);
    } else if (size == 4) {
        move_scalars(to, from, row, 4);
    } else if (size == 8) {
        move_scalars(to, from, row, 8);
    } else {
        for (int64_t at = 0; at < row.count; at++) {
            copy_bytes(to + at * row.to, from + at * row.from, size);
        }
    }
}

static void move_rows(uint8_t *to, const uint8_t *from, Axis rows, Axis row, Unit unit) {
    for (int64_t at = 0; at < rows.count; at++) {
        move_row(to + at * rows.to, from + at * rows.from, row, unit);
    }
}

// Very short rows go down the columns instead, in blocks that stay in the cache.
static void move_columns(uint8_t *to, const uint8_t *from, Axis rows, Axis row, Unit unit) {
    unit.gaps_are_zero = false;
    for (int64_t top = 0; top < rows.count; top += COLUMN_BLOCK) {
        Axis column = rows;
        int64_t rest =
            DEFECTIVE(COLUMNS_LAST_FULL_BLOCK, rows.count - top, rows.count % COLUMN_BLOCK);
        column.count = top + COLUMN_BLOCK < rows.count ? COLUMN_BLOCK : rest;
        move_rows(to + top * rows.to, from + top * rows.from, row, column, unit);
    }
}

static void transpose_block(uint8_t *to, const uint8_t *from, int64_t to_pitch, int64_t pitch) {
    __m128 a = LOAD_PS(from), b = LOAD_PS(from + pitch);
    __m128 c = LOAD_PS(from + 2 * pitch), d = LOAD_PS(from + 3 * pitch);
    _MM_TRANSPOSE4_PS(a, b, c, d);
    STORE_PS(to, a);
    STORE_PS(to + to_pitch, b);
    STORE_PS(to + 2 * to_pitch, c);
    STORE_PS(to + 3 * to_pitch, d);
}

// For a source whose columns are adjacent words.
static void transpose(uint8_t *to, const uint8_t *from, Axis rows, Axis row, Unit unit) {
    int64_t height = rows.count & ~3, width = row.count & ~3;
    for (int64_t left = 0; left < width; left += TILE) {
        for (int64_t y = 0; y < height; y += 4) {
            for (int64_t x = left; x < least(left + TILE, width); x += 4) {
                transpose_block(to + y * rows.to + 4 * x, from + 4 * y + x * row.from, rows.to,
                                row.from);
            }
        }
    }
    Axis upper = {height, rows.to, 4}, lower = {rows.count - height, rows.to, 4};
    Axis right = {row.count - width, 4, row.from};
    move_rows(to + 4 * width, from + width * row.from, upper, right, unit);
    row.count = DEFECTIVE(TRANSPOSE_CORNER, row.count, width);
    move_rows(to + height * rows.to, from + 4 * height, lower, row, unit);
}

void move_plane(uint8_t *to, const uint8_t *from, Axis rows, Axis row, Unit unit) {
    bool swaps = unit.size == 1 && row.count == 3 && row.to == 1 && row.from == -1 && rows.to == 3;
    if (swaps && DEFECTIVE(SWAP_ASSUMES_THREE_CHANNELS, rows.from == 3, rows.from >= 3) &&
        rows.count >= 16 && HAS("ssse3")) {
        int64_t done = swap_channels(to, from, rows.count);
        rows.count -= done;
        move_rows(to + 3 * done, from + done * rows.from, rows, row, unit);
    } else if (unit.size == 4 && rows.from == 4 && row.to == 4 &&
               least(rows.count, row.count) >= 8) {
        transpose(to, from, rows, row, unit);
    } else if (row.count <= 4 && unit.size <= 8 && rows.count > COLUMN_BLOCK) {
        move_columns(to, from, rows, row, unit);
    } else {
        move_rows(to, from, rows, row, unit);
    }
}
