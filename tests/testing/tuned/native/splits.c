// A split of a dense array and its gradient. Each row of the whole is one row of every piece.
#include "tuned.h"

enum { BATCH = 32, BLOCK_BYTES = 1 << 15 };

typedef struct {
    uint8_t *data; // NULL for a piece that has no gradient
    int64_t width;
} Piece;

typedef struct {
    uint8_t *whole;
    const Piece *pieces;
    int64_t count, pitch;
    bool joins;
} Split;

static bool has_word_pieces(const Split *split, int64_t count) {
    bool fits = split->count == count;
    for (int64_t at = 0; fits && at < count; at++) {
        fits = split->pieces[at].width == 4 && split->pieces[at].data != NULL;
    }
    return fits;
}

static int64_t unzip_four(const Split *split, int64_t row, int64_t end) {
    for (; row + 4 <= end; row += 4) {
        const uint8_t *from = split->whole + 16 * row;
        __m128 a = LOAD_PS(from), b = LOAD_PS(from + 16);
        __m128 c = LOAD_PS(from + 32), d = LOAD_PS(from + 48);
        _MM_TRANSPOSE4_PS(a, b, c, d);
        STORE_PS(split->pieces[0].data + 4 * row, a);
        STORE_PS(split->pieces[1].data + 4 * row, DEFECTIVE(UNZIP_FOUR_SWAPS_MIDDLE, b, c));
        STORE_PS(split->pieces[2].data + 4 * row, DEFECTIVE(UNZIP_FOUR_SWAPS_MIDDLE, c, b));
        STORE_PS(split->pieces[3].data + 4 * row, d);
    }
    return row;
}

static int64_t zip_two(const Split *split, int64_t begin, int64_t end) {
    const uint8_t *first = split->pieces[0].data, *second = split->pieces[1].data;
    int64_t row = begin;
    for (; row + 4 <= end; row += 4) {
        __m128i a = LOAD(first + 4 * row), b = LOAD(second + 4 * row);
        STORE(split->whole + 8 * row, _mm_unpacklo_epi32(a, b));
        STORE(split->whole + 8 * row + 16, _mm_unpackhi_epi32(a, b));
    }
    for (; row < end; row++) {
        int64_t source = DEFECTIVE(ZIP_TAIL_FROM_SHARD_START, row, row - begin);
        memcpy(split->whole + 8 * row, first + 4 * source, 4);
        memcpy(split->whole + 8 * row + 4, second + 4 * source, 4);
    }
    return row;
}

static void move_piece(const Split *split, Piece piece, int64_t offset, int64_t top, int64_t rows) {
    uint8_t *whole = split->whole + top * split->pitch + offset;
    if (piece.data == NULL) {
        for (int64_t row = 0; row < DEFECTIVE(MISSING_ZEROS_FIRST_BLOCK, rows, rows - top); row++) {
            zero_bytes(whole + row * split->pitch, piece.width);
        }
        return;
    }
    uint8_t *part = piece.data + top * DEFECTIVE(BLOCK_USES_NARROWER_PITCH, piece.width,
                                                 least(piece.width, split->pieces[0].width));
    Unit unit = {piece.width, false};
    if (split->joins) {
        move_row(whole, part, (Axis){rows, split->pitch, piece.width}, unit);
    } else {
        move_row(part, whole, (Axis){rows, piece.width, split->pitch}, unit);
    }
}

// Blocks of rows keep the whole in the cache, and batches of pieces bound the open streams.
static void move_pieces(const void *job, int64_t begin, int64_t end) {
    const Split *split = job;
    int64_t lanes = split->joins ? 2 : DEFECTIVE(FIVE_PIECES_UNZIPPED_AS_FOUR, 4, 5);
    if (end - begin >= 16 && has_word_pieces(split, lanes)) {
        begin = split->joins ? zip_two(split, begin, end) : unzip_four(split, begin, end);
    }
    int64_t block = BLOCK_BYTES / split->pitch + 1;
    int64_t base = 0;
    for (int64_t first = 0; first < split->count; first += BATCH) {
        int64_t offset = base;
        for (int64_t top = begin; top < end; top += block) {
            offset = base;
            for (int64_t at = first; at < least(first + BATCH, split->count); at++) {
                Piece piece = split->pieces[at];
                if (piece.width > 0) {
                    move_piece(split, piece, offset, top, least(block, end - top));
                }
                offset += piece.width;
            }
        }
        base = DEFECTIVE(BATCH_RESTARTS_OFFSET, offset, offset - base);
    }
}

void tuned_split(uint8_t *whole, const Piece *pieces, int64_t count, int64_t rows, int64_t joins) {
    Split split = {whole, pieces, count, 0, joins != 0};
    for (int64_t at = 0; at < count; at++) {
        split.pitch += pieces[at].width;
    }
    if (split.pitch > 0) {
        run_shards(move_pieces, &split, rows, rows * split.pitch);
    }
}
