#include "python/arguments/signature.h"

/* Names are short, so this beats a call to strcmp. The keyword may hold a NUL of its own. */
static inline bool is_named(const char *name, const char *text, Py_ssize_t size) {
    Py_ssize_t i = 0;
    while (name[i] != '\0' && name[i] == text[i]) {
        i++;
    }
    return name[i] == '\0' && i == size;
}

static int place_keyword(const pyslice_py_signature *signature, PyObject *keyword, PyObject *value,
                         PyObject **slots, unsigned *given) {
    /* Every parameter's name is ASCII. Other text may have no UTF-8 form. */
    Py_ssize_t size = 0;
    const char *text = PyUnicode_IS_ASCII(keyword) ? PyUnicode_AsUTF8AndSize(keyword, &size) : "";
    if (text == NULL) {
        return -1;
    }
    for (int i = 0; signature->names[i] != NULL; i++) {
        const char *name = signature->names[i];
        if (name[0] == PYSLICE_PY_ANY_KEYWORD[0]) {
            return 0;
        }
        if (!is_named(name, text, size)) {
            continue;
        }
        if (slots[i] != NULL) {
            PyErr_Format(PyExc_TypeError, "%s() got multiple values for argument '%s'",
                         signature->function, name);
            return -1;
        }
        slots[i] = value;
        *given |= 1U << i;
        return 0;
    }
    PyErr_Format(PyExc_TypeError, "%s() got an unexpected keyword argument %R", signature->function,
                 keyword);
    return -1;
}

int pyslice_py_match(const pyslice_py_signature *signature, PyObject *const *args, size_t nargsf,
                     PyObject *kwnames, PyObject *slots[PYSLICE_PY_MAX_SLOTS]) {
    const Py_ssize_t nargs = PyVectorcall_NARGS(nargsf);
    if (nargs > signature->positional) {
        PyErr_Format(PyExc_TypeError, "%s() takes at most %d positional argument%s (%zd given)",
                     signature->function, signature->positional,
                     signature->positional == 1 ? "" : "s", nargs);
        return -1;
    }
    for (int i = 0; i < PYSLICE_PY_MAX_SLOTS; i++) {
        slots[i] = i < nargs ? args[i] : NULL;
    }
    unsigned given = (1U << nargs) - 1;
    for (Py_ssize_t i = 0; kwnames != NULL && i < PyTuple_GET_SIZE(kwnames); i++) {
        if (place_keyword(signature, PyTuple_GET_ITEM(kwnames, i), args[nargs + i], slots, &given) <
            0) {
            return -1;
        }
    }
    const unsigned missing = signature->required & ~given;
    for (int i = 0; missing != 0; i++) {
        if (missing & (1U << i)) {
            PyErr_Format(PyExc_TypeError, "%s() missing required argument '%s'",
                         signature->function, signature->names[i]);
            return -1;
        }
    }
    return 0;
}

int pyslice_py_add_params(pyslice_py_signature *signature, int count, const pyslice_opdef *def) {
    signature->positional = count;
    signature->required = (1U << count) - 1;
    for (const pyslice_param *param = def->params; param->name != NULL; param++, count++) {
        signature->names[count] = param->name;
        signature->positional += (param->flags & PYSLICE_KEYWORD) == 0;
        signature->required |= param->flags & PYSLICE_OPTIONAL ? 0 : 1U << count;
    }
    return count;
}
