/* The parts of resolving that other files of the core share, and that the library does not export.
 */
#ifndef PYSLICE_RESOLVE_H
#define PYSLICE_RESOLVE_H

#include "pyslice/plan.h"

/* Returns whether a plan keeps the promises of pyslice/plan.h. It is only for assertions, and
 * NDEBUG leaves it out. */
bool pyslice_plan_is_sound(const pyslice_plan *plan);

/* Calls pyslice_bind, but refuses an op whose unknown values stand in the way of `purpose`. */
pyslice_status pyslice_bind_known(const pyslice_op *op, int rank, pyslice_purpose purpose,
                                  pyslice_binding *binding, pyslice_error *error);

/* Extends `plan` with each op of `chain`, which has no split. */
pyslice_status pyslice_extend_plan(pyslice_plan *plan, pyslice_chain chain, pyslice_purpose purpose,
                                   pyslice_error *error);

/* Does what pyslice_count_pieces does, and words any refusal for `axis`. */
pyslice_status pyslice_check_split(const pyslice_split_spec *split, int axis, int64_t length,
                                   int64_t *count, pyslice_error *error);

#endif
