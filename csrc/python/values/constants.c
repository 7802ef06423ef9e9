/* This file gives Python the core's limits and enumerations, so that Python copies no number. */
#include "python/values/records.h"

#include "symbolic/formulas.h"
#include "translate/translate.h"

typedef struct member {
    const char *name;
    long value;
} member;

enum { MAX_MEMBERS = 24 };

/* clang-format off */
#define MEMBER(prefix, name) {#name, prefix##name}

static const member limits[] = {
    MEMBER(PYSLICE_, MAX_RANK), MEMBER(PYSLICE_, MAX_ENTRIES), MEMBER(PYSLICE_, ANY_RANK),
    MEMBER(PYSLICE_, MAX_PIECES), MEMBER(PYSLICE_, NO_SOURCE),
};

static const struct enumeration {
    const char *name;
    bool is_flags;
    member members[MAX_MEMBERS + 1]; /* The list ends with the first member that has no name. */
} enumerations[] = {
    {"BoundsMode", false, {
        MEMBER(PYSLICE_, CLAMPED), MEMBER(PYSLICE_, CLAMPED_INSIDE), MEMBER(PYSLICE_, SIZED),
        MEMBER(PYSLICE_, SLIDING), MEMBER(PYSLICE_, EXTENT)}},
    {"DropMode", false, {
        MEMBER(PYSLICE_, KEEP), MEMBER(PYSLICE_, DROP), MEMBER(PYSLICE_, DROP_IF_ONE)}},
    {"EntryKind", false, {
        MEMBER(PYSLICE_, TAKE), MEMBER(PYSLICE_, NEW_AXIS), MEMBER(PYSLICE_, ELLIPSIS)}},
    {"Certainty", false, {
        MEMBER(PYSLICE_, KNOWN_AXES), MEMBER(PYSLICE_, UNKNOWN_AXES),
        MEMBER(PYSLICE_, UNKNOWN_RANK)}},
    {"SplitKind", false, {
        MEMBER(PYSLICE_SPLIT_, SIZES), MEMBER(PYSLICE_SPLIT_, INDICES),
        MEMBER(PYSLICE_SPLIT_, EQUAL), MEMBER(PYSLICE_SPLIT_, BALANCED),
        MEMBER(PYSLICE_SPLIT_, CEILING), MEMBER(PYSLICE_SPLIT_, EVERY),
        MEMBER(PYSLICE_SPLIT_, CHUNKS)}},
    {"StageKind", false, {
        MEMBER(PYSLICE_STAGE_, RULE), MEMBER(PYSLICE_STAGE_, WITHIN),
        MEMBER(PYSLICE_STAGE_, NOT_ONE), MEMBER(PYSLICE_STAGE_, EQUAL),
        MEMBER(PYSLICE_STAGE_, BALANCED), MEMBER(PYSLICE_STAGE_, CEILING),
        MEMBER(PYSLICE_STAGE_, REST), MEMBER(PYSLICE_STAGE_, LEAVES),
        MEMBER(PYSLICE_STAGE_, CHUNKS), MEMBER(PYSLICE_STAGE_, TAIL)}},
    {"Operator", false, {
        MEMBER(PYSLICE_TERM_, ADD), MEMBER(PYSLICE_TERM_, SUBTRACT),
        MEMBER(PYSLICE_TERM_, MULTIPLY), MEMBER(PYSLICE_TERM_, DIVIDE), MEMBER(PYSLICE_TERM_, MIN),
        MEMBER(PYSLICE_TERM_, MAX), MEMBER(PYSLICE_TERM_, AT_LEAST), MEMBER(PYSLICE_TERM_, EQUAL),
        MEMBER(PYSLICE_TERM_, BOTH), MEMBER(PYSLICE_TERM_, EITHER), MEMBER(PYSLICE_TERM_, CHOOSE)}},
    {"OpKind", false, {
        MEMBER(PYSLICE_OP_, RANGE), MEMBER(PYSLICE_OP_, CHECKED_RANGE), MEMBER(PYSLICE_OP_, SIZED),
        MEMBER(PYSLICE_OP_, WRAPPED_SIZED), MEMBER(PYSLICE_OP_, SLIDING),
        MEMBER(PYSLICE_OP_, SELECT), MEMBER(PYSLICE_OP_, SQUEEZE), MEMBER(PYSLICE_OP_, UNSQUEEZE),
        MEMBER(PYSLICE_OP_, FLIP), MEMBER(PYSLICE_OP_, SPLIT)}},
    {"ParamType", false, {
        MEMBER(PYSLICE_, INT), MEMBER(PYSLICE_, INTS), MEMBER(PYSLICE_, INT_OR_INTS),
        MEMBER(PYSLICE_, BOOL), MEMBER(PYSLICE_, MASK), MEMBER(PYSLICE_, BITS),
        MEMBER(PYSLICE_, INDEX)}},
    {"ParamFlag", true, {
        MEMBER(PYSLICE_, OPTIONAL), MEMBER(PYSLICE_, NULLABLE), MEMBER(PYSLICE_, KEYWORD),
        MEMBER(PYSLICE_, STATIC), MEMBER(PYSLICE_, LOOSE), MEMBER(PYSLICE_, PER_PIECE),
        MEMBER(PYSLICE_, PACKED), MEMBER(PYSLICE_, IN_IARGS)}},
    {"Role", true, {
        MEMBER(PYSLICE_ROLE_, OPTION), MEMBER(PYSLICE_ROLE_, AXIS), MEMBER(PYSLICE_ROLE_, START),
        MEMBER(PYSLICE_ROLE_, STOP), MEMBER(PYSLICE_ROLE_, SIZE), MEMBER(PYSLICE_ROLE_, STEP),
        MEMBER(PYSLICE_ROLE_, INDEX), MEMBER(PYSLICE_ROLE_, BEGIN_MASK),
        MEMBER(PYSLICE_ROLE_, END_MASK), MEMBER(PYSLICE_ROLE_, ELLIPSIS_MASK),
        MEMBER(PYSLICE_ROLE_, NEW_AXIS_MASK), MEMBER(PYSLICE_ROLE_, SHRINK_AXIS_MASK),
        MEMBER(PYSLICE_ROLE_, PACKED_MASKS), MEMBER(PYSLICE_ROLE_, DROPPED_AXES),
        MEMBER(PYSLICE_ROLE_, PIECE_COUNT), MEMBER(PYSLICE_ROLE_, PIECE_SIZE),
        MEMBER(PYSLICE_ROLE_, PIECE_SIZES), MEMBER(PYSLICE_ROLE_, POSITIONS),
        MEMBER(PYSLICE_ROLE_, AXIS_LENGTH)}},
    {"Ability", true, {
        MEMBER(PYSLICE_, ONE_AXIS), MEMBER(PYSLICE_, EVERY_AXIS), MEMBER(PYSLICE_, LEADING_AXES),
        MEMBER(PYSLICE_, STRIDES), MEMBER(PYSLICE_, BACKWARD), MEMBER(PYSLICE_, OPEN_FORWARD),
        MEMBER(PYSLICE_, OPEN_BACKWARD), MEMBER(PYSLICE_, ADDS_AXES)}},
    {"BoundsSupport", false, {
        MEMBER(PYSLICE_, NO_BOUNDS), MEMBER(PYSLICE_, ANY_BOUNDS), MEMBER(PYSLICE_, NEAR_BOUNDS),
        MEMBER(PYSLICE_, INSIDE_BOUNDS)}},
    {"Removal", false, {
        MEMBER(PYSLICE_, NO_REMOVAL), MEMBER(PYSLICE_, REMOVE_BY_RANGE),
        MEMBER(PYSLICE_, REMOVE_BY_INDEX), MEMBER(PYSLICE_, REMOVE_BY_CLAMPED_INDEX)}},
    {"Obstacle", false, {
        MEMBER(PYSLICE_OBSTACLE_, OTHER), MEMBER(PYSLICE_OBSTACLE_, NEW_AXIS),
        MEMBER(PYSLICE_OBSTACLE_, BOUNDED_AXIS), MEMBER(PYSLICE_OBSTACLE_, UNBOUNDED_AXIS)}},
};
/* clang-format on */

static PyObject *make_members(const member *members) {
    PyObject *values = PyDict_New();
    for (; values != NULL && members->name != NULL; members++) {
        PyObject *value = PyLong_FromLong(members->value);
        if (value == NULL || PyDict_SetItemString(values, members->name, value) < 0) {
            Py_CLEAR(values);
        }
        Py_XDECREF(value);
    }
    return values;
}

static PyObject *list_enums(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored)) {
    PyObject *listed = PyList_New(0);
    for (size_t i = 0; listed != NULL && i < Py_ARRAY_LENGTH(enumerations); i++) {
        const struct enumeration *each = &enumerations[i];
        pyslice_py_append(&listed,
                          Py_BuildValue("(sON)", each->name, pyslice_py_bool(each->is_flags),
                                        make_members(each->members)));
    }
    return listed;
}

static PyMethodDef methods[] = {
    {"list_enums", list_enums, METH_NOARGS, "Each one's name, whether it is flags, and members."},
    {NULL, NULL, 0, NULL},
};

int pyslice_py_init_constants(PyObject *module) {
    for (size_t i = 0; i < Py_ARRAY_LENGTH(limits); i++) {
        if (PyModule_AddIntConstant(module, limits[i].name, limits[i].value) < 0) {
            return -1;
        }
    }
    return PyModule_AddFunctions(module, methods);
}
