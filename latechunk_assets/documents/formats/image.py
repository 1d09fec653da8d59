"""Image files, by OCR. Each frame of a TIFF is a page."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from PIL import Image, ImageOps, UnidentifiedImageError

from latechunk_assets.documents import ocr
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.pdf.assembly import assemble
from latechunk_assets.documents.formats.pdf.scans import ILLEGIBLE, omissions, page_from
from latechunk_assets.documents.limits import MAX_PAGES, UnreadableFile, enforce
from latechunk_assets.documents.ocr.engine import scale_for
from latechunk_assets.documents.ocr.pictures import read_pictures

MAX_PIXELS = 150_000_000
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP")
"""Pillow goes by the content, and would hand some other formats to outside programs."""


def read(path: Path, doc_id: str) -> Document:
    if not ocr.is_installed():
        raise UnreadableFile(f"a picture; {ocr.HOW_TO_INSTALL}")
    with _open(path) as image:
        count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        enforce(count, MAX_PAGES, "pages")
        readings = list(read_pictures(_frames(image, count), count))
    pages = list(map(page_from, readings))
    unread = {number: ILLEGIBLE for number, it in enumerate(readings, 1) if not it.legible}
    return replace(assemble(doc_id, pages), omissions=tuple(omissions(unread)))


def _open(path: Path) -> Image.Image:
    try:
        return Image.open(path, formats=_FORMATS)
    except Image.DecompressionBombError:
        raise UnreadableFile(f"over the limit of {MAX_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        raise UnreadableFile("damaged, half copied or not a picture") from None


def _frames(image: Image.Image, count: int) -> Iterator[Image.Image]:
    for number in range(count):
        image.seek(number)
        enforce(image.width * image.height, MAX_PIXELS, "pixels")
        frame = _in_grey(ImageOps.exif_transpose(image))
        across, down = image.info.get("dpi", (1, 1))
        # A fax has half as many dots down the page as across it.
        height = frame.height * (float(across / down) if 0 < down < across < 4 * down else 1)
        scale = min(scale_for(frame.width, height), 2)
        yield frame.resize((max(round(frame.width * scale), 1), max(round(height * scale), 1)))


def _in_grey(frame: Image.Image) -> Image.Image:
    if frame.mode.startswith("I;16"):
        return frame.convert("I").point(lambda shade: shade / 257).convert("L")
    if frame.has_transparency_data:
        frame = Image.alpha_composite(Image.new("RGBA", frame.size, "white"), frame.convert("RGBA"))
    return frame.convert("L")
