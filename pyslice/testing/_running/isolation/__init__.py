"""Running the functions under test in a process that may crash or hang.

The caller starts a keeper, which forks one worker after another and clears up after each. Only
workers run the functions, so the keeper is always able to end them, also once the caller is gone.
"""

from pyslice.testing._running.isolation.child import Child
from pyslice.testing._running.isolation.link import Death
from pyslice.testing._running.isolation.system import interrupted_after
from pyslice.testing._running.isolation.worker import Timed

__all__ = ["Child", "Death", "Timed", "interrupted_after"]
