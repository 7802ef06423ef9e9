/* Runs the kernel and move tests on every table, and prints the name of each that passed.
 * Usage: check_moves CASES [SEED [threads]] */
#include "harness.h"
#include "move/policy.h"
#include "move/thresholds.h"

#include <stdio.h>
#include <stdlib.h>

static bool only_threads;

static void test_table(const pyslice_kernels *kernels, int cases) {
    static const int64_t tiles[] = {BUFFER_BYTES, 2000, 256, 48};
    pyslice_use_kernels(kernels);
    if (!only_threads) {
        test_kernels(kernels);
        test_numbers(kernels);
        pyslice_set_num_threads(1);
        pyslice_force_large_paths(0, false);
        test_random_moves(cases, 40000);
        test_random_batches(cases, 40000);
        test_permutations(cases, 40000);
        test_matrices();
        pyslice_force_large_paths(BUFFER_BYTES, false);
        test_one_axis();
    }
    for (size_t i = 0; i < sizeof tiles / sizeof *tiles; i++) {
        for (int stream = 0; stream < 2; stream++) {
            pyslice_force_large_paths(tiles[i], stream);
            for (int threads = only_threads ? 3 : 1; threads <= 3; threads += 2) {
                pyslice_set_num_threads(threads);
                test_random_moves(threads == 1 || only_threads ? cases : cases / 4,
                                  i == 0 ? 30000 : 4000);
                test_random_batches(threads == 1 || only_threads ? cases : cases / 4,
                                    i == 0 ? 30000 : 4000);
                test_permutations(cases / 4, i == 0 ? 30000 : 4000);
            }
        }
    }
    puts(kernels->name);
}

int main(int count, char **arguments) {
    require(count > 1, "usage: check_moves CASES [SEED [threads]]");
    const int cases = (int)strtol(arguments[1], NULL, 10);
    seed(count > 2 ? strtoull(arguments[2], NULL, 10) : 1);
    only_threads = count > 3;
    const pyslice_kernels *tables[PYSLICE_MAX_TABLES];
    const int table_count = pyslice_list_kernels(tables);
    for (int i = 0; i < table_count; i++) {
        test_table(tables[i], cases);
    }
#ifdef EMULATE_AVX512
    test_table(&pyslice_avx512_kernels, cases);
#endif
    return 0;
}
