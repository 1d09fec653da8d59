"""Reads what was typed onto a page: the values of form fields, and boxes of free text."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from latechunk_assets.documents.formats.pdf.page import Frame, Span, body_size

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13


def with_fields(spans: list[Span], page: pdfium.PdfPage, frame: Frame) -> list[Span]:
    """Each value goes beside the text on its line, or else after the text above it."""
    size = body_size(spans) or 10.0
    spans = list(spans)
    for text, (left, top, right, bottom) in _values(page, frame):
        printed = [span for span in spans if top < span.baseline < bottom + 0.3 * size]
        if any(span.text.strip() == text and left - 2 < span.left < right for span in printed):
            continue
        beside = min(printed, key=lambda span: abs(span.right - left), default=None)
        baseline = beside.baseline if beside else min(top + size, bottom)
        value = Span(text, left, min(right, left + len(text) * size / 2), baseline, size)
        spans.insert(_place(value, spans), value)
    return spans


def _place(value: Span, spans: list[Span]) -> int:
    places = [((span.baseline, span.left), index) for index, span in enumerate(spans, 1)]
    own = value.baseline, value.left
    return max((place for place in places if place[0] < own), default=(own, 0))[1]


def _values(page: pdfium.PdfPage, frame: Frame) -> Iterator[tuple[str, tuple[float, ...]]]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, box = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        if not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
            text = " ".join(_value(annotation, page.formenv).split())
            if text and raw.FPDFAnnot_GetRect(annotation, box):
                yield text, frame.area(box.left, box.bottom, box.right, box.top)
        raw.FPDFPage_CloseAnnot(annotation)


def _value(annotation: Any, form: Any) -> str:
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    if kind == raw.FPDF_ANNOT_FREETEXT:
        return _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if kind != raw.FPDF_ANNOT_WIDGET:
        return ""
    match raw.FPDFAnnot_GetFormFieldType(form, annotation) if form else -1:
        case raw.FPDF_FORMFIELD_CHECKBOX | raw.FPDF_FORMFIELD_RADIOBUTTON:
            return "☒" if raw.FPDFAnnot_IsChecked(form, annotation) else "☐"
        case raw.FPDF_FORMFIELD_COMBOBOX | raw.FPDF_FORMFIELD_LISTBOX:
            chosen = [
                _string(raw.FPDFAnnot_GetOptionLabel, form, annotation, option)
                for option in range(raw.FPDFAnnot_GetOptionCount(form, annotation))
                if raw.FPDFAnnot_IsOptionSelected(form, annotation, option)
            ]
            return ", ".join(chosen) or _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
        case raw.FPDF_FORMFIELD_TEXTFIELD:
            secret = raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & _PASSWORD
            return "" if secret else _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
        case -1:
            return _value_without_form(annotation)
        case _:
            return ""


def _value_without_form(annotation: Any) -> str:
    """A page that was copied out of its form keeps its fields."""
    if state := _string(raw.FPDFAnnot_GetStringValue, annotation, b"AS"):
        return "☐" if state == "Off" else "☒"
    flags = ctypes.c_float()
    raw.FPDFAnnot_GetNumberValue(annotation, b"Ff", flags)
    secret = int(flags.value) & _PASSWORD
    return "" if secret else _string(raw.FPDFAnnot_GetStringValue, annotation, b"V")


def _string(get: Callable[..., int], *arguments: object) -> str:
    length = get(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(length)
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), length)
    return buffer.raw[:-2].decode("utf-16-le", "replace")
