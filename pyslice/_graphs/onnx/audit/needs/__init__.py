"""What each node of an ONNX model needs of its lengths in order to run in onnxruntime.

A `Gatherer` goes along with one pass of the interpreter. At each node it asks `shapes` or `layers`
what the op needs, keeps what is new, and takes it to be true from there on. `positions` follows the
indices that go into a Gather. `requires.py` makes the report's conditions of all that.

Read `gathering.py` first. An op that is in no table is reported as not worked out.
"""
