"""Whatever goes wrong, pyslice gives the right result or a clean exception, and never hangs."""
