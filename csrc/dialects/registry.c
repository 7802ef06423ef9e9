#include <string.h>

#include "pyslice/dialect.h"

#define EACH_DIALECT(DO)                                                                           \
    DO(numpy)                                                                                      \
    DO(tf)                                                                                         \
    DO(nd4j)                                                                                       \
    DO(migraphx)                                                                                   \
    DO(paddle)                                                                                     \
    DO(onnx)                                                                                       \
    DO(onnxruntime)                                                                                \
    DO(torch)                                                                                      \
    DO(jax)                                                                                        \
    DO(tflite)                                                                                     \
    DO(openvino)

#define DECLARE(name) extern const pyslice_dialect pyslice_##name##_dialect;
#define LIST(name) &pyslice_##name##_dialect,

EACH_DIALECT(DECLARE)

const pyslice_dialect *const pyslice_dialects[] = {EACH_DIALECT(LIST) NULL};

const pyslice_opdef *pyslice_find_opdef(const char *dialect, const char *name) {
    for (const pyslice_dialect *const *each = pyslice_dialects; *each != NULL; each++) {
        if (strcmp((*each)->name, dialect) != 0) {
            continue;
        }
        for (int i = 0; i < (*each)->count; i++) {
            if (strcmp((*each)->ops[i].name, name) == 0) {
                return &(*each)->ops[i];
            }
        }
    }
    return NULL;
}
