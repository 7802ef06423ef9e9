"""Draws explain.png again: `python docs/images/draw_explain.py`. Needs Chromium and Pillow."""

import subprocess
import tempfile
from pathlib import Path

from PIL import Image, ImageChops

import pyslice as ps


def screenshot(html: str, target: Path, *, ink: str = "#1f2328", paper: str = "#fff") -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        page, shot = Path(folder, "page.html"), Path(folder, "shot.png")
        body = f'<body style="color:{ink};background:{paper}">{html}'
        page.write_text(f'<!doctype html><meta charset="utf-8">{body}', encoding="utf-8")
        options = [
            "--headless",
            "--no-sandbox",
            "--disable-background-networking",
            "--force-device-scale-factor=2",
            "--window-size=900,800",
            f"--user-data-dir={folder}/profile",
            f"--screenshot={shot}",
        ]
        command = ["chromium", *options, page.as_uri()]
        subprocess.run(command, check=True, capture_output=True, timeout=300)
        with Image.open(shot) as opened:
            image = opened.convert("RGB")
    drawn = ImageChops.difference(image, Image.new("RGB", image.size, paper)).getbbox()
    image.crop(drawn).save(target, optimize=True)


if __name__ == "__main__":
    op = ps.tf.StridedSlice(
        begin=[0, -7, 4], end=[0, 99, 2], strides=[1, 2, -1], ellipsis_mask=1, begin_mask=4
    )
    explanation = op.explain(("batch", 3, 10, 12))
    screenshot(explanation._repr_html_(), Path(__file__).with_name("explain.png"))
