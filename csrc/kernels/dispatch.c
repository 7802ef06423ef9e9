/* This file finds the tables of kernels that this processor can run. */
#include "kernels/kernels.h"
#include "platform/machine.h"

#include <string.h>

int pyslice_list_kernels(const pyslice_kernels *tables[PYSLICE_MAX_TABLES]) {
    int count = 0;
    tables[count++] = &pyslice_portable_kernels;
#ifdef PYSLICE_X86
    if (pyslice_has_avx2()) {
        tables[count++] = &pyslice_avx2_kernels;
    }
    if (pyslice_has_avx512()) {
        tables[count++] = &pyslice_avx512bw_kernels;
    }
    if (pyslice_has_avx512_vbmi()) {
        tables[count++] = &pyslice_avx512_kernels;
    }
#endif
#ifdef PYSLICE_NEON
    tables[count++] = &pyslice_neon_kernels;
#endif
    return count;
}

const pyslice_kernels *pyslice_find_kernels(const char *cap) {
    static const struct {
        const char *name, *below;
    } fallbacks[] = {
        {"avx512", "avx512bw"}, {"avx512bw", "avx2"}, {"avx2", "portable"}, {"neon", "portable"}};

    const pyslice_kernels *tables[PYSLICE_MAX_TABLES];
    const int count = pyslice_list_kernels(tables);
    for (int i = 0; i < count; i++) {
        if (strcmp(tables[i]->name, cap) == 0) {
            return tables[i];
        }
    }
    for (size_t i = 0; i < sizeof fallbacks / sizeof *fallbacks; i++) {
        if (strcmp(fallbacks[i].name, cap) == 0) {
            return pyslice_find_kernels(fallbacks[i].below);
        }
    }
    return NULL;
}
