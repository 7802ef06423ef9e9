"""Adds two kinds of contract to import-linter. The contracts themselves are in pyproject.toml."""

import fnmatch
import graphlib
from typing import cast

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, output
from importlinter.contracts.layers import Layer, LayersContract, ModuleTail


class LayersWithPattern(LayersContract):
    """Checks layers, of which one may be a pattern for the modules that no other layer names.

    So a new dialect, or a new folder of tests, has a layer without being listed.
    """

    def check(self, graph: ImportGraph, verbose: bool, **options: object) -> ContractCheck:
        (container,) = self.contract_options["containers"]
        layers = cast(list[Layer], self.layers)
        children = {child.rpartition(".")[2] for child in graph.find_children(container)}
        unnamed = children - {tail.name for layer in layers for tail in layer.module_tails}
        for layer in layers:
            for pattern in [tail for tail in layer.module_tails if "*" in tail.name]:
                layer.module_tails.remove(pattern)
                layer.module_tails.update(map(ModuleTail, fnmatch.filter(unnamed, pattern.name)))
        return super().check(graph, verbose)


class NoCycles(Contract):
    """Forbids import cycles. Unlike `acyclic_siblings`, it sees those through an `__init__`."""

    def check(self, graph: ImportGraph, verbose: bool, **options: object) -> ContractCheck:
        imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
        try:
            graphlib.TopologicalSorter(imports).prepare()
        except graphlib.CycleError as error:
            return ContractCheck(kept=False, metadata={"cycle": error.args[1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check: ContractCheck) -> None:
        output.print_error(" -> ".join(reversed(check.metadata["cycle"])))
