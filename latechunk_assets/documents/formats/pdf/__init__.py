"""PDF. A file holds only characters and their places, so the text is rebuilt step by step:

characters → spans → without furniture → tables and lines, in reading order → paragraphs → headings
"""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.pdf.assembly import assemble
from latechunk_assets.documents.formats.pdf.characters import Characters
from latechunk_assets.documents.formats.pdf.drawings import Drawings, read_drawings
from latechunk_assets.documents.formats.pdf.fields import with_fields
from latechunk_assets.documents.formats.pdf.legibility import Defect, is_scan, legible_runs
from latechunk_assets.documents.formats.pdf.outline import read_outline
from latechunk_assets.documents.formats.pdf.page import Page
from latechunk_assets.documents.formats.pdf.scans import omissions, recover
from latechunk_assets.documents.formats.pdf.spans import set_page
from latechunk_assets.documents.formats.pdf.tables.cells import may_hold_table
from latechunk_assets.documents.limits import MAX_PAGES, UnreadableFile, enforce
from latechunk_assets.documents.properties import properties
from latechunk_assets.documents.titles import choose_title


def read(path: Path, doc_id: str) -> Document:
    with _open(path) as pdf:
        enforce(len(pdf), MAX_PAGES, "pages")
        if pdf.get_formtype() == raw.FORMTYPE_ACRO_FORM:
            pdf.init_forms()
        pages, defects = [], {}
        for number, source in enumerate(pdf, 1):
            with closing(source):
                page, defect = _read_page(source)
            pages.append(page)
            if defect:
                defects[number] = defect
        read_by_ocr, unread = recover(pdf, defects) if defects else ({}, {})
        outline, declared = list(read_outline(pdf)), pdf.get_metadata_dict()
    pages = [read_by_ocr.get(number, page) for number, page in enumerate(pages, 1)]
    scans = [n for n, defect in defects.items() if defect is Defect.SCAN and n not in read_by_ocr]
    # The scanner's stamp alone is no document.
    if unread and not any(page.spans for n, page in enumerate(pages, 1) if n not in scans):
        raise UnreadableFile("; ".join(omissions(unread)))
    if scans and not any(page.spans for page in pages):
        raise UnreadableFile(f"{Defect.SCAN.value}, in which OCR found no text")
    metadata = properties(
        author=choose_title(declared["Author"]),
        subject=choose_title(declared["Subject"]),
        keywords=declared["Keywords"],
        created=declared["CreationDate"],
        pages_without_text=scans,
    )
    document = assemble(doc_id, pages, outline, declared["Title"])
    return replace(document, metadata=metadata, omissions=tuple(omissions(unread)))


def _open(path: Path) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(path)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableFile("needs a password; save a copy without one") from None
        path.open("rb").close()  # PDFium would not say that permission was denied.
        raise UnreadableFile("damaged, half copied or not a PDF") from None


def _read_page(source: pdfium.PdfPage) -> tuple[Page, Defect | None]:
    with closing(source.get_textpage()) as text_page:
        characters = Characters(text_page, source.get_bbox())
        runs, defect = legible_runs(characters)
        page, frame = set_page(characters, runs)
    # Going through a page's objects takes a while, and plain prose has no use for them.
    is_prose = len(page.spans) > 20 and not may_hold_table(page)
    drawings = Drawings() if is_prose else read_drawings(source, frame)
    if not defect and is_scan(source, page, drawings):
        defect = Defect.SCAN
    spans = with_fields(page.spans, source, frame)
    return replace(page, spans=spans, across=drawings.across, down=drawings.down), defect
