"""The example notebooks run: as plain code, and in a real Jupyter kernel."""

import json
import os
import sys

import pytest

from tests.support import needs

NOTEBOOKS = ["tour.ipynb", "testing_a_kernel.ipynb", "proving_a_rewrite.ipynb"]
NEEDED_BY_OTHERS = {
    "auditing_a_decoder.ipynb": ["onnxscript", "onnxruntime", "torch"],
    "preparing_images.ipynb": ["cv2", "jax"],
}


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_the_code_runs(name):
    notebook = json.loads((needs.ROOT / "examples" / name).read_text(encoding="utf-8"))
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    assert cells
    names = {}
    for number, cell in enumerate(cells):
        exec(compile("".join(cell["source"]), f"{name}, code cell {number}", "exec"), names)


@pytest.mark.external
@pytest.mark.parametrize("name", [*NOTEBOOKS, *NEEDED_BY_OTHERS])
def test_jupyter_shows_pictures(name, tmp_path, monkeypatch):
    nbformat, nbclient = needs.module("nbformat"), needs.module("nbclient")
    for module in ("ipykernel", *NEEDED_BY_OTHERS.get(name, [])):
        needs.module(module)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    notebook = nbformat.read(needs.ROOT / "examples" / name, as_version=4)
    nbformat.validate(notebook)
    nbclient.NotebookClient(notebook, timeout=600, startup_timeout=300).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    # IPython reports a failed _repr_html_ as an output, and goes on.
    assert not [each for each in outputs if each.output_type == "error"]
    assert sum("<svg" in each.get("data", {}).get("text/html", "") for each in outputs) >= 1
