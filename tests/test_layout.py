"""What the tests may import."""

import ast

from tests.support import needs

TESTS = needs.ROOT / "tests"


def imports(path):
    """The parts of each name that a file imports."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((prefix + alias.name).split(".") for alias in node.names)


def test_no_folder_imports_another_but_support():
    for path in TESTS.rglob("*.py"):
        used = {parts[1] for parts in imports(path) if parts[0] == "tests"}
        assert used <= {"support", path.relative_to(TESTS).parts[0]}, path


def test_the_generator_the_reference_and_the_known_bugs_do_not_use_the_product():
    independent = {"arrays", "cases", "drawing", "known", "reference"}
    for name in independent:
        for parts in imports(TESTS / "support" / f"{name}.py"):
            assert parts[0] != "pyslice", name
            assert parts[0] != "tests" or parts[2] in independent, name
