"""The audit on real architectures. PyTorch's newer exporter is slow, so it takes a few of them."""

import pytest

from tests.graphs.zoo.checking import measure
from tests.graphs.zoo.models import ARCHITECTURES

pytestmark = pytest.mark.external


@pytest.mark.parametrize(
    ("name", "exporter"),
    [
        *((name, "torchscript") for name in ARCHITECTURES),
        *((name, "dynamo") for name in ("llama", "conformer")),
    ],
)
def test_every_shape_is_exact_and_right(name, exporter, tmp_path):
    for each in measure(name, exporter, tmp_path):
        assert (each.exact, each.wrong) == (each.nodes, [])
        assert each.runs >= 3
