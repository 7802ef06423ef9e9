"""Coverage-guided fuzzing of the core and of the parsers: `python -m tests.fuzz --help`."""
