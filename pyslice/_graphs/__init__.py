"""Reading ops from the graphs of frameworks, writing them back, and auditing models."""
