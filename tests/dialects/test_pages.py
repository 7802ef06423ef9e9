import pytest

from pyslice._pyslice import constructors
from tests.dialects.pages import PAGES, SECTIONS
from tests.support.needs import ROOT


@pytest.mark.parametrize("name", PAGES)
def test_the_page_is_current(name):
    assert (ROOT / "docs" / name).read_text() == PAGES[name](), "run python -m tests.dialects.pages"


def test_every_dialect_has_its_table_of_ops():
    text = (ROOT / "docs" / "dialects.md").read_text()
    assert [name for name in constructors if f"<!-- generated: {name} -->" not in text] == []


@pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section.title)
def test_every_row_is_a_disagreement(section):
    for row, answers in zip(section.rows, section.answers(), strict=True):
        assert len(set(answers) - {"n/a"}) > 1, row
