"""Rich Text Format. The libraries for it read 10⁶ as 106 and 50 µg as 50 g, so it is read here."""

import re
from pathlib import Path
from typing import Any

from latechunk_assets.documents.builder import LINE, PARAGRAPH, DocumentBuilder, one_line
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.archive import ONLY_PICTURES
from latechunk_assets.documents.formats.formulas import OLD_FORMULA
from latechunk_assets.documents.formats.margins import with_margins
from latechunk_assets.documents.formats.rtf.runs import Runs, joined
from latechunk_assets.documents.formats.rtf.syntax import Group, Word, parse
from latechunk_assets.documents.formats.rtf.tables import Rows
from latechunk_assets.documents.properties import properties
from latechunk_assets.documents.scripts import Piece, Script

_BODY_TEXT = 9


def read(path: Path, doc_id: str) -> Document:
    root = parse(path.read_bytes())
    runs = Runs(root)
    body = _Body(root, runs)
    if not body.builder.length and any(root.find("pict")):
        body.builder.omissions.append(ONLY_PICTURES)
    title, metadata = _title_and_properties(root, runs)
    document = body.builder.build(doc_id, title, metadata=metadata)
    return with_margins(document, body.margins["header"], body.margins["footer"])


class _Body:
    def __init__(self, root: Group, runs: Runs) -> None:
        self.builder = DocumentBuilder()
        self.margins: dict[str, list[str]] = {"header": [], "footer": []}
        self._runs, self._rows = runs, Rows()
        sheets = (group for group in root.groups() if group.name == "stylesheet")
        styles = (style for sheet in sheets for style in sheet.groups())
        self._styles = {style.words().get("s"): style.label().lower() for style in styles}
        self._pieces: list[Piece] = []
        self._paragraph: dict[str, int] = {}
        self._label, self._in_list = "", False
        self._notes: list[tuple[str, str]] = []
        self._note_count = 0
        for item in runs.walk(root):
            if isinstance(item, Word):
                self._take(item)
            elif isinstance(item, Group):
                self._set_aside(item)
            else:
                self._pieces.append(item)
        self._end_paragraph()

    def _take(self, word: Word) -> None:
        match word.name:
            case "pard":
                self._paragraph = {}
            case "s" | "outlinelevel" | "intbl":
                self._paragraph[word.name] = word.value
            case "par" if "intbl" in self._paragraph:
                self._pieces.append((" ", Script.PLAIN))
            case "par" | "sect" | "page":
                self._end_paragraph()
            case "cell":
                self._rows.cells.append(self._text())
            case _:
                self._rows.take(word)

    def _set_aside(self, group: Group) -> None:
        text = self._runs.text(group)
        if group.name == "footnote":
            is_numbered = any(it == Word("chftn") for it in self._runs.walk(group))
            self._note_count += is_numbered
            mark = str(self._note_count) if is_numbered else ""
            self._pieces.append((mark, Script.NOTE))
            self._notes.append((mark, text))
        elif group.name in ("listtext", "pntext"):
            self._label = text if re.search(r"\w.|\d", text) else "-" * bool(text)
            self._pieces.append((f"{self._label} ", Script.PLAIN))
        elif group.name == "shptxt":
            self._notes.append(("", text))
        elif group.name != "objclass":
            self.margins[group.name[: len("header")]].append(text)
        elif text.startswith("Equation"):
            self.builder.omissions[:] = [f"has {OLD_FORMULA}"]

    def _text(self) -> str:
        text, self._pieces = joined(self._pieces), []
        return text

    def _end_paragraph(self) -> None:
        builder, text = self.builder, self._text()
        self._rows.add_to(builder)
        style = self._styles.get(self._paragraph.get("s", 0), "")
        level = self._paragraph.get("outlinelevel", _BODY_TEXT) + 1
        if built_in := re.fullmatch(r"title|heading (\d)", style):
            level = int(built_in[1] or 0)
        if level <= _BODY_TEXT:
            builder.add_heading(text, level)
        elif not style.startswith("toc "):
            builder.add(text, after=LINE if self._label and self._in_list else PARAGRAPH)
        self._in_list, self._label = bool(self._label) and level > _BODY_TEXT, ""
        for mark, note in self._notes:
            builder.add_note(mark, one_line(note))
        self._notes.clear()


def _title_and_properties(root: Group, runs: Runs) -> tuple[str, dict[str, Any]]:
    fields = {}
    for field in (it for info in root.groups() if info.name == "info" for it in info.groups()):
        while field.name in ("upr", "ud") and (versions := list(field.groups())):
            field = versions[-1]
        fields[field.name] = field
    said = {name: runs.text(field) for name, field in fields.items()}
    day = fields.get("creatim", Group()).words()
    return said.get("title", ""), properties(
        author=said.get("author"),
        subject=said.get("subject"),
        keywords=said.get("keywords"),
        created="{:04}-{:02}-{:02}".format(*(day.get(part, 0) for part in ("yr", "mo", "dy"))),
        description=said.get("doccomm"),
    )
