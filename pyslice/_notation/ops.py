"""These names have moved. This file goes once nothing imports it."""

from pyslice._notation.writing import brief_call as brief_call
from pyslice._notation.writing import call_text as call_text
from pyslice._notation.writing import defaults_of as defaults_of
from pyslice._notation.writing import given_args as given_args
