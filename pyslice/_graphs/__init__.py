"""Reading ops from the graphs of frameworks, writing them back, and auditing models.

`tf` and `torch` each hold one function, `from_node`, which turns a node of that framework's graph
into an op. The package `onnx` does that too, and also follows shapes through whole models and
writes ops as nodes. A framework is imported only when one of its functions is called.

Read `tf.py` first, since it is the shortest reader.
"""
