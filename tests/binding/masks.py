"""A NumPy index in the form that strided_slice takes."""


def masked_arguments(index):
    """A basic index as strided_slice's arguments, with junk wherever a mask hides it."""
    kinds = ["begin", "end", "ellipsis", "new_axis", "shrink_axis"]
    masks = dict.fromkeys(kinds, 0)
    rows = []
    for bit, entry in enumerate(index):
        if isinstance(entry, slice):
            masks["begin"] |= (entry.start is None) << bit
            masks["end"] |= (entry.stop is None) << bit
            bounds = [99 if bound is None else bound for bound in (entry.start, entry.stop)]
            rows.append((*bounds, entry.step or 1))
        elif isinstance(entry, int):
            masks["shrink_axis"] |= 1 << bit
            rows.append((entry, -99, 1))
        else:
            masks["new_axis" if entry is None else "ellipsis"] |= 1 << bit
            rows.append((99, -99, 0))
    lists = {name: [row[i] for row in rows] for i, name in enumerate(["begin", "end", "strides"])}
    return lists | {f"{kind}_mask": mask for kind, mask in masks.items()}
