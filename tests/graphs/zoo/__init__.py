"""Real architectures, on which the audit is measured."""
