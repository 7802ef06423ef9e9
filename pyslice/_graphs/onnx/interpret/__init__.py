"""The interpreter, which runs an ONNX model on shapes in place of tensors.

A `Walk` visits the nodes in order, and keeps a `Fact` for each value: its element type, its shape
as terms, and its elements if it is as small as a shape is. `Known` collects what the nodes need of
the named lengths. Each slicing node becomes a `Site`, which `from_model` and the audit then read.

Read `facts.py` first, and then `walk.py`. To follow a new op, add its rule to `shape_rules`,
`layer_rules` or `fused_ops`, and to `folding` if exporters compute bounds with it.
"""
