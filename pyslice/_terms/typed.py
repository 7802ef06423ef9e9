"""These names have moved. This file goes once nothing imports it."""

from pyslice._notation.pasted import plain_text as plain_text
