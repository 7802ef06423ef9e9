"""Bugs planted in real architectures without sight of the audit, to measure what it finds.

A model wrote them. Do not tune the audit to them: that would spend them as a measure.
`python -m tests.graphs.unseen` exports, checks and audits them all.
"""
