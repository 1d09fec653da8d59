"""Tells which pages show text that their own text layer lacks or garbles."""

import re
import unicodedata
from enum import Enum

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from latechunk_assets.documents.formats.pdf.characters import Characters, Run
from latechunk_assets.documents.formats.pdf.drawings import Drawings
from latechunk_assets.documents.formats.pdf.page import Page

_NO_CHARACTER = "\x00\x01\x03-\x1f\x80-\x9f\ue000-\uefff\uf100-\uf8ff\ufffd\U000f0000-\U0010ffff"
_STRAY = re.compile(f"[{_NO_CHARACTER}]")
_HOLE = re.compile(
    f"[a-z][{_NO_CHARACTER}][a-z]|^[{_NO_CHARACTER}][a-z]{{2}}|[a-z]{{3}}[{_NO_CHARACTER}]"
)
# Where a font calls its ligatures nothing at all, only the words that they leave can tell.
_WITHOUT_LIGATURE = re.compile(
    r"\b(nancial|signi ?cant(ly)?|speci ?c(ally)?|bene ?ts|di ?erent|di ?cult|su ?cient"
    r"|identi ?ed|certi ?cate|con ?dential|e ?ective(ly)?|in ?uence|de ?nition|o ?cers?)\b"
)
_PLAUSIBLE = re.compile(r"\W*(?:[A-Z]?[a-z]*[aeiouy][a-z]*\W*)+|[\d\W]+")
_MIN_GARBLED_LENGTH = 20
_MAX_STAMP_LENGTH = 400
_MAX_MARGIN = 0.12


class Defect(Enum):
    SCAN = "a scan with no text layer"
    NONSENSE = "its text layer is nonsense"
    LIGATURES = "its font drops letters, such as the fi of financial"


def legible_runs(characters: Characters) -> tuple[list[Run], Defect | None]:
    """The page's runs without those that are nonsense, and what is wrong with its text."""
    runs = list(characters.runs())
    garbled = {id(run): len(run.text) for run in runs if _is_garbled(run, characters)}
    length = sum(garbled.values())
    if 2 * length > sum(len(run.text) for run in runs) or _lacks_vowels(characters.text):
        return [], Defect.NONSENSE
    if length >= _MIN_GARBLED_LENGTH:
        return [run for run in runs if id(run) not in garbled], Defect.NONSENSE
    odd = (run.text for run in runs if not run.text.isprintable() or "\ufffd" in run.text)
    if _WITHOUT_LIGATURE.search(characters.text) or any(map(_HOLE.search, odd)):
        return runs, Defect.LIGATURES
    return runs, None


def _is_garbled(run: Run, characters: Characters) -> bool:
    """A lone symbol has often no name, and old fonts have none but use the usual codes."""
    text = run.text
    if (
        len(text) < 3
        or (text.isascii() and text.isalpha() and text.islower())
        or len(set(text)) == 1
    ):
        return False
    if 3 * len(_STRAY.findall(text)) > len(text):
        return len(set(text)) > 2
    if not characters.is_unnamed(run.start + len(text) // 2):
        return False
    return len(text) > 40 or not _PLAUSIBLE.fullmatch(_STRAY.sub("", text))


def _lacks_vowels(text: str) -> bool:
    """Fonts can name the wrong characters. Languages in Latin letters have over a third vowels."""
    words = re.findall(r"\b[a-z]{3,}\b", unicodedata.normalize("NFKD", text[:3_000]))
    letters = "".join(words)
    is_prose = len(set(words)) >= 25 and 2 * len(letters) > len(text[:3_000])
    return is_prose and sum(map(letters.count, "aeiouy")) < 0.25 * len(letters)


def is_scan(source: pdfium.PdfPage, page: Page, drawings: Drawings) -> bool:
    """Whether the page is a picture of text, with no more than a stamp in its text layer."""
    # A blank page may still have a background or a rule. Letters drawn as curves are many paths.
    if not page.spans and not page.asides:
        return drawings.pictured > 0 or drawings.paths > 20
    if sum(len(span.text) for span in page.spans) > _MAX_STAMP_LENGTH:
        return False
    in_margins = all(
        min(span.baseline, page.height - span.baseline) < _MAX_MARGIN * page.height
        for span in page.spans
    )
    outlined = in_margins and drawings.paths > 300
    if drawings.pictured < (0.25 if in_margins else 0.7) and not outlined:
        return False
    modes = map(raw.FPDFTextObj_GetTextRenderMode, drawings.texts)
    if raw.FPDF_TEXTRENDERMODE_INVISIBLE in modes:
        return False  # It has been through OCR already.
    return _looks_printed(source, drawings)


def _looks_printed(source: pdfium.PdfPage, drawings: Drawings) -> bool:
    """Without its text, a scan is paper with many small marks. A photograph is not."""
    for text in drawings.texts:
        raw.FPDFPageObj_SetIsActive(text, False)
    bitmap = source.render(scale=1_000 / max(source.get_size()), grayscale=True)
    for text in drawings.texts:
        raw.FPDFPageObj_SetIsActive(text, True)
    shades = bitmap.to_numpy().reshape(bitmap.height, -1).astype(np.int16)
    paper = np.median(shades)
    ink = shades < paper - 60
    strokes = (ink[:, 1:] & ~ink[:, :-1]).sum(axis=1)
    return bool((abs(shades - paper) < 40).mean() > 0.6 and (strokes >= 10).sum() >= 4)
