/* New arrays for moves to fill. */
#include "python/binding.h"

PyArrayObject *pyslice_py_new_array(PyArray_Descr *descr, int rank, const int64_t *shape,
                                    bool fortran, bool *zeroed) {
    npy_intp dims[PYSLICE_MAX_RANK];
    for (int i = 0; i < rank; i++) {
        dims[i] = (npy_intp)shape[i];
    }
    Py_INCREF(descr);
    if (zeroed != NULL && *zeroed) {
        return (PyArrayObject *)PyArray_Zeros(rank, dims, descr, fortran);
    }
    return (PyArrayObject *)PyArray_NewFromDescr(&PyArray_Type, descr, rank, dims, NULL, NULL,
                                                 fortran, NULL);
}
