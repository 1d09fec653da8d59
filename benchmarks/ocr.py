"""How fast and how well OCR reads, on pages whose true text is known.

    python benchmarks/ocr.py FILE.pdf:PAGE ...

Each page is printed to a picture as an office scanner would: 200 dots an inch, askew, with noise,
as a JPEG. Word accuracy is the share of the page's own words that OCR gives exactly, in any order.
Seconds are processor time, without loading the models.
"""

import argparse
import re
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
from PIL import Image

from latechunk_assets.documents.formats import image
from latechunk_assets.documents.ocr.engine import recognise

DOTS_AN_INCH = 200
WORD = re.compile(r"\w+(?:[.,]\d+)*")


def scan(page: pdfium.PdfPage, path: Path) -> None:
    printed = page.render(scale=DOTS_AN_INCH / 72).to_pil().convert("L")
    shades = np.asarray(printed.rotate(0.7, Image.Resampling.BICUBIC, fillcolor=255))
    noise = np.random.default_rng(0).normal(0, 8, shades.shape)
    Image.fromarray((0.92 * shades + noise).clip(0, 255).astype(np.uint8)).save(path, quality=60)


def measure(page: pdfium.PdfPage, path: Path) -> tuple[int, int, float]:
    """The page's words, those read right, and the seconds."""
    words = Counter(WORD.findall(page.get_textpage().get_text_range().replace("\ufffe", "")))
    scan(page, path)
    started = time.process_time()
    read = Counter(WORD.findall(image.read(path, path.name).text))
    return words.total(), (words & read).total(), time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pages", nargs="+", metavar="FILE.pdf:PAGE")
    pages = [name.rsplit(":", 1) for name in parser.parse_args().pages]
    recognise(Image.linear_gradient("L"))
    print("| Page | Words | Accuracy | Seconds |\n|---|--:|--:|--:|")
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        for file, number in pages:
            with pdfium.PdfDocument(file) as pdf:
                results.append(measure(pdf[int(number) - 1], Path(scratch) / "scan.jpg"))
            report(f"{Path(file).name}, {number}", *results[-1])
    report("Mean", *np.mean(results, axis=0))


def report(name: str, words: float, right: float, seconds: float) -> None:
    print(f"| {name} | {words:.0f} | {right / words:.1%} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
