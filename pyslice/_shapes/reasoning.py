from pyslice._shapes.questions import Verdict as Verdict
from pyslice._shapes.questions import equivalent as equivalent
