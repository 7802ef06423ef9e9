"""What a report adds for a back end: which forms matter, and a reproducer that makes the model."""

from collections.abc import Iterator

from pyslice._notation.words import listing
from pyslice.testing._budget import Budget
from pyslice.testing._forms import Form, class_of
from pyslice.testing._generating.forms import Forms, in_form
from pyslice.testing._layouts import CONTIGUOUS
from pyslice.testing._models import as_onnx_has_it, form_of, gives_sequence, model_of, model_text
from pyslice.testing._resolved import ResolvedCase, name_of
from pyslice.testing._running.failure import FailedCall
from pyslice.testing._running.inputs import DIGIT
from pyslice.testing._running.options import Options
from pyslice.testing._running.subject import Subject
from pyslice.testing._values import dtype_name

_NOUNS = {"bounds": "bounds", "dims": "dims", "index_type": "index type", "opset": "opset"}
# One ordinary call shows a failure of these kinds.
_PLAIN_KINDS = ("raised", "pieces", "shape", "dtype", "values")


def forms_that_matter(
    failure: FailedCall, forms: Forms | None, subject: Subject, budget: Budget
) -> tuple[str, ...]:
    """Run the case again with one field of its form changed at a time, and say what that shows."""
    if forms is None:
        return ()
    case = failure.case
    fails, passes = dict[str, list[str]](), dict[str, list[str]]()
    for (field, value), form in forms.neighbours(case).items():
        if not budget.may_experiment:
            fails.pop(field, None)  # The values that were not tried may pass.
            break
        again = subject.run(in_form(case, form), like=failure)
        if again is None or not again.is_excused:
            outcomes = passes if again is None else fails
            outcomes.setdefault(field, []).append(class_of(field, value))
    sentences = []
    for field, value in form_of(case).parts.items():
        if field in passes:
            failing = listing([class_of(field, value), *fails.get(field, ())])
            passing = listing(passes[field])
            sentences.append(f"This case fails with {failing}, but passes with {passing}.")
    if idle := [_NOUNS[field] for field in Form._fields if field in fails.keys() - passes.keys()]:
        *others, last = idle
        changed = f"{', '.join(others)} or {last}" if others else last
        named = "it" if passes else "this case"
        sentences.append(f"No change of the {changed} makes {named} pass.")
    return tuple(sentences)


def model_snippet(failure: FailedCall, options: Options, name: str) -> str:
    """Return Python that reproduces a failure of the back end `name`."""
    case = failure.case
    if case.error is not None:
        call = f"{name}(model, feed)  # it must raise, but not like this"
        if failure.kind == "accepted":
            call = f"np.testing.assert_raises(Exception, {name}, model, feed)"
        return "\n".join([*_parsed(case), call])
    lines = ["import pyslice as ps", "", f"case = {_made(case)}"]
    if not _is_plain(failure):
        return "\n".join([*lines, _with_the_kit(failure, options, name)])
    lines.append(f"model, feed = case.to_onnx({_keywords(case)})")
    return "\n".join(["import numpy as np", *lines, *_comparison(failure, name)])


def model_call(case: ResolvedCase, name: str) -> list[str]:
    """Return lines of Python, with their imports, that only call the back end on the case."""
    if case.op is None:
        return [*_parsed(case), f"{name}(model, feed)"]
    return ["import pyslice as ps", f"{name}(*{_made(case)}.to_onnx({_keywords(case)}))"]


def _made(case: ResolvedCase) -> str:
    layout = "" if case.layout == CONTIGUOUS else f", layout={case.layout!r}"
    return f"ps.testing.case({case.call_text}, {case.shape}, {dtype_name(case.dtype)!r}{layout})"


def _keywords(case: ResolvedCase) -> str:
    return ", ".join(f"{field}={value!r}" for field, value in form_of(case).parts.items())


def _is_plain(failure: FailedCall) -> bool:
    case, recipe = failure.case, failure.evidence.trial.recipe
    return (
        failure.kind in _PLAIN_KINDS
        and (recipe.aspect, recipe.source, recipe.number) == ("result", DIGIT, 0)
        and case.layout == CONTIGUOUS
        and not case.is_sparse
        and as_onnx_has_it(case.dtype) == case.dtype
    )


def _comparison(failure: FailedCall, name: str) -> Iterator[str]:
    test = "np.testing.assert_array_equal({}, strict=True)"
    if not failure.case.is_split:
        yield test.format(f"{name}(model, feed)[0], case.expected")
        return
    pieces = f"{name}(model, feed){'[0]' if gives_sequence(failure.case) else ''}"
    yield f"for got, right in zip({pieces}, case.expected, strict=True):"
    yield f"    {test.format('got, right')}"


def _with_the_kit(failure: FailedCall, options: Options, name: str) -> str:
    case = failure.case
    arguments = [name, f"ps.{name_of(case.constructor)}", "extra=[case]", _keywords(case)]
    arguments += ["cases=1", "dtypes=case.dtype"]  # A run cannot draw fewer than one.
    if failure.kind == "overwritten":
        arguments.append("thorough=True")
    if failure.kind == "timeout" and options.timeout is not None:
        arguments.append(f"timeout={float(options.timeout)}")
    elif options.is_isolated:
        arguments.append("isolate=True")
    if failure.kind in ("copied", "shared"):
        arguments.append(f"view={options.view}")
    return f"ps.testing.check_onnx({', '.join(arguments)})"


def _parsed(case: ResolvedCase) -> Iterator[str]:
    """Yield lines that make an invalid case's model. Its arguments may not even make an op."""
    model, feed = model_of(case, form_of(case))
    yield from ("import numpy as np", "import onnx", "")
    yield f'model = onnx.parser.parse_model("""\n{model_text(model)}\n""")'
    yield f"feed = {{'x': np.zeros({case.shape}, {dtype_name(as_onnx_has_it(case.dtype))!r})}}"
    for key, values in feed.items():
        yield f"feed[{key!r}] = np.array({values.tolist()}, {values.dtype.name!r})"
