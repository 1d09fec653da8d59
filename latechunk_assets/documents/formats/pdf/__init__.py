"""PDF. A file holds only characters and their places, so the text is rebuilt step by step:

spans → without furniture → lines in reading order → paragraphs → headings
"""

from dataclasses import replace
from pathlib import Path

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from latechunk_assets.documents.builder import DocumentBuilder
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.pdf.furniture import without_furniture
from latechunk_assets.documents.formats.pdf.headings import from_outline, from_type, read_outline
from latechunk_assets.documents.formats.pdf.order import lines_in_order
from latechunk_assets.documents.formats.pdf.paragraphs import join_lines
from latechunk_assets.documents.formats.pdf.spans import Page, read_page
from latechunk_assets.documents.limits import MAX_PAGES, UnreadableFile, enforce
from latechunk_assets.documents.titles import top_heading


def read(path: Path, doc_id: str) -> Document:
    with _open(path) as pdf:
        enforce(len(pdf), MAX_PAGES, "pages")
        pages, pictures = _read_pages(pdf)
        outline = list(read_outline(pdf))
        declared_title = pdf.get_metadata_value("Title")
    if pictures and not any(page.spans for page in pages):
        raise UnreadableFile("a scan with no text layer; run OCR on it")

    builder = DocumentBuilder()
    placed = []
    for line in join_lines([lines_in_order(spans) for spans in without_furniture(pages)]):
        builder.turn_to_page(line.page + 1)
        placed.append((builder.add(line.text, after=line.separator), line))
    builder.turn_to_page(len(pages))
    by_type = from_type(placed)
    builder.headings = list(from_outline(outline, placed)) or by_type
    document = builder.build(doc_id, declared_title, top_heading(by_type))
    return replace(document, metadata={"pages_without_text": pictures}) if pictures else document


def _open(path: Path) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(path)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableFile("needs a password; save a copy without one") from None
        path.open("rb").close()  # PDFium would not say that permission was denied.
        raise UnreadableFile("damaged, half copied or not a PDF") from None


def _read_pages(pdf: pdfium.PdfDocument) -> tuple[list[Page], list[int]]:
    """Every page, and the numbers of those that show something but have no text."""
    pages, pictures = [], []
    for number, page in enumerate(pdf, 1):
        pages.append(read_page(page))
        if not pages[-1].spans and _shows_something(page):
            pictures.append(number)
        page.close()
    return pages, pictures


def _shows_something(page: pdfium.PdfPage) -> bool:
    # A blank page may still have a background or a rule. Letters drawn as curves are many paths.
    kinds = [item.type for item in page.get_objects()]
    return raw.FPDF_PAGEOBJ_IMAGE in kinds or kinds.count(raw.FPDF_PAGEOBJ_PATH) > 20
