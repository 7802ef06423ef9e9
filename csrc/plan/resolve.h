/* The parts of resolving that other files of the core share, and that the library does not export.
 */
#ifndef PYSLICE_RESOLVE_H
#define PYSLICE_RESOLVE_H

#include "pyslice/plan.h"

/* Whether it keeps the promises of pyslice/plan.h. Only for assertions: NDEBUG leaves it out. */
bool pyslice_plan_is_sound(const pyslice_plan *plan);

/* pyslice_bind, refusing an op whose unknown values stand in the way of `purpose`. */
pyslice_status pyslice_bind_known(const pyslice_op *op, int rank, pyslice_purpose purpose,
                                  pyslice_binding *binding, pyslice_error *error);

/* Makes `plan` go on with each slice op of `chain`. */
pyslice_status pyslice_extend_plan(pyslice_plan *plan, pyslice_chain chain, pyslice_purpose purpose,
                                   pyslice_error *error);

/* pyslice_count_pieces, with the refusal worded for `axis`. */
pyslice_status pyslice_check_split(const pyslice_split_spec *split, int axis, int64_t length,
                                   int64_t *count, pyslice_error *error);

#endif
