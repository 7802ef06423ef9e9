"""The functions of `ps.onnx` that work on models.

    resolver    what a name in a model refers to: `Model`, `Graph`, `Node` and `Value`
    read        `from_node`, which turns one node into an op
    interpret   runs a model on shapes, and makes a `Site` of each slicing node
    model       `from_model`, which gives the op and the input's shape of each site, and `shapes`
    sources     where the model holds the names in a site's bounds, for writing its op back
    audit       `audit`, which reports what is suspect about each site
    verify      `equivalent`, which proves that two models give the same outputs
    write       `to_nodes` and `to_model`, which turn an op into nodes

Read `resolver.py` first. The other files are helpers: `protos` and `schemas` read what the onnx
package provides, `loading` checks what the user passes, and `widths` says how large numbers may be.
"""
