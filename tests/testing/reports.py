"""Getting at the report of a check that must fail."""

import builtins
import html.parser

import pytest

import pyslice as ps


def failure_of(*args, **options):
    with pytest.raises(ps.testing.CheckError) as caught:
        ps.testing.check(*args, **options)
    return caught.value.report


def reproduces(group, function):
    """Return whether the snippet fails with this function in place of the one that it names."""
    code = compile(group.snippet, "snippet", "exec")
    try:
        exec(code, {name: function for name in code.co_names if not hasattr(builtins, name)})
    except Exception as error:
        if not isinstance(error, AssertionError | type(group.smallest.exception)):
            raise
        return True
    return False


class Page(html.parser.HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data
