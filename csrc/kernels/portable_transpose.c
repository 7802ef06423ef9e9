/* These transposes use the compiler's own vectors, whose zips every instruction set has. Not every
 * one can pick bytes, so squares that need it are left out. */
#include "kernels/loops.h"

#ifdef PYSLICE_PORTABLE_ZIPS

#define TARGET
#define LANES 1
#define HAS_PICKS false

#define LANE __attribute__((vector_size(PYSLICE_LANE)))
typedef uint8_t vector LANE;
typedef uint16_t shorts LANE;
typedef uint32_t words LANE;
typedef uint64_t longs LANE;

#include "kernels/squares.h"

LANEWISE vector load_each_lane(const char *from, int64_t apart) {
    vector lane;
    (void)apart;
    memcpy(&lane, from, sizeof lane);
    return lane;
}

#define ZIP(type, ...) ((vector)__builtin_shufflevector((type)a, (type)b, __VA_ARGS__))

LANEWISE vector zip(vector a, vector b, int size, bool high) {
    switch (size) {
    case 1:
        return high ? ZIP(vector, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31)
                    : ZIP(vector, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    case 2:
        return high ? ZIP(shorts, 4, 12, 5, 13, 6, 14, 7, 15)
                    : ZIP(shorts, 0, 8, 1, 9, 2, 10, 3, 11);
    case 4:
        return high ? ZIP(words, 2, 6, 3, 7) : ZIP(words, 0, 4, 1, 5);
    default:
        return high ? ZIP(longs, 1, 3) : ZIP(longs, 0, 2);
    }
}

LANEWISE void store_lane(char *to, vector bytes, int lane, int64_t size, bool is_ragged) {
    (void)lane, (void)size, (void)is_ragged;
    memcpy(to, &bytes, sizeof bytes);
}

void pyslice_transpose_portable(const pyslice_square *square, const pyslice_crossing *crossing,
                                char *to, const char *from) {
    assert(!square->picks);
    transpose_by_lanes(square, crossing, to, from);
}

#endif
