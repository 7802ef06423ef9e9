/* Pixels of three channels, each turned round in its place. They fit no vector, but every byte
 * comes from one of three distances, so three loads and three masks make a store, with no shuffle.
 */
#include "kernels/loops.h"

enum { TRIPLE_PERIOD = 96 }; /* whole vectors and whole pixels */

#define TWICE(text) text text
#define FIVE_TIMES(text) text text text text text
#define FIRST_OF_THREE(ones, zeros) FIVE_TIMES(ones zeros zeros)

/* The bytes of the first channel, for a period and a pixel. */
PYSLICE_INLINE const char *first_channel(int64_t unit) {
    return unit == 1   ? TWICE(TWICE(TWICE(FIRST_OF_THREE("\xFF", "\0"))))
           : unit == 2 ? TWICE(TWICE(FIRST_OF_THREE(TWICE("\xFF"), TWICE("\0"))))
           : unit == 4 ? TWICE(FIRST_OF_THREE(TWICE(TWICE("\xFF")), TWICE(TWICE("\0"))))
                       : FIRST_OF_THREE(TWICE(TWICE(TWICE("\xFF"))), TWICE(TWICE(TWICE("\0"))));
}

PYSLICE_INLINE uint64_t word_at(const char *from) {
    uint64_t word = 0;
    memcpy(&word, from, sizeof word);
    return word;
}

PYSLICE_INLINE void reverse_period(char *restrict to, const char *restrict from,
                                   const char *restrict first, int64_t unit) {
    for (int64_t at = 0; at < TRIPLE_PERIOD; at += 8) {
        const uint64_t word = (word_at(from + at + (2 * unit)) & word_at(first + at)) |
                              (word_at(from + at) & word_at(first + at + (2 * unit))) |
                              (word_at(from + at - (2 * unit)) & word_at(first + at + unit));
        memcpy(to + at, &word, sizeof word);
    }
}

/* The pixels at the ends go by units, since their loads would stray. */
void pyslice_reverse_triples_portable(char *to, const char *from, const pyslice_panel *panel) {
    const int64_t unit = panel->unit;
    const int64_t pixel = 3 * unit;
    const int64_t last = ((panel->rows - 1) * pixel) - TRIPLE_PERIOD;
    const int64_t ahead = panel->from_ahead;
    assert(panel->cols == 3 && panel->to_col == unit && panel->from_col == -unit);
    assert(panel->to_row == pixel && panel->from_row == pixel && 8 % unit == 0);
    pyslice_panel rest = *panel;
    if (last >= pixel) {
        const char *first = first_channel(unit);
        const char *lowest = from - (2 * unit);
        reverse_period(to + pixel, lowest + pixel, first, unit);
        for (int64_t at = TRIPLE_PERIOD; at < last; at += TRIPLE_PERIOD) {
            pyslice_prefetch(lowest + at, ahead);
            reverse_period(to + at, lowest + at, first, unit);
        }
        reverse_period(to + last, lowest + last, first, unit);
        rest.to_row = rest.from_row = last + TRIPLE_PERIOD;
        rest.rows = 2;
    }
    pyslice_copy_short_portable(to, from, &rest);
}
