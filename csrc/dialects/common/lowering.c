#include "dialects/common/lowering.h"

pyslice_status pyslice_refuse_item(const pyslice_list *list, int64_t index, pyslice_status status,
                                   const char *demand, pyslice_error *error) {
    const int64_t value = pyslice_item(list, index).value;
    if (list->is_scalar) {
        return PYSLICE_FAIL(error, status, "%s is %" PRId64 ", but %s", list->name, value, demand);
    }
    return PYSLICE_FAIL(error, status, "%s[%" PRId64 "] is %" PRId64 ", but %s", list->name, index,
                        value, demand);
}

pyslice_status pyslice_refuse_counts(const pyslice_list *first, const pyslice_list *second,
                                     pyslice_error *error) {
    return PYSLICE_FAIL(error, PYSLICE_LENGTH_MISMATCH,
                        "%s has length %" PRId64 " and %s has length %" PRId64
                        ", but they must have the same length",
                        first->name, first->count, second->name, second->count);
}
