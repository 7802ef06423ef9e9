"""From failures to a report: the smallest case, its likely cause and code that repeats it."""
