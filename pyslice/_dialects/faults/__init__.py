"""The known faults of each framework, for the translator, `explain` and the manual."""
