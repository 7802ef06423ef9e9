"""The parts of `check_onnx_pass`, which tests an optimizer of ONNX models.

    graphs     a small graph as plain data, and as a model
    case       such a graph as a case of the kit
    building   adds nodes to a graph, and keeps track of their shapes
    patterns   the graphs that optimizers look for
    drawing    the cases of a run, in their order
    running    runs two models that could not be proved alike
    judging    calls the pass on one graph, and decides whether the result is right
    rewrites   says which ops a pass changed
    shrinking  the graphs that are a little smaller than a given one
    grouping   shrinks the failures, and sorts them into groups
    showing    writes a failure's rows and its reproducer

Read `patterns.py` first, and then `judging.py`.
"""
