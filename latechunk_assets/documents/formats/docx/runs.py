"""The text of a paragraph as Word shows it: with its symbols, formulas, fields and note marks."""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from latechunk_assets.documents.formats.docx.styles import Styles, inherited
from latechunk_assets.documents.formats.formulas import office_math
from latechunk_assets.documents.formats.numerals import numeral
from latechunk_assets.documents.formats.ooxml import Part
from latechunk_assets.documents.formats.symbol_fonts import as_drawn, private_as_drawn
from latechunk_assets.documents.formats.word_fields import shown_by
from latechunk_assets.documents.formats.xml_tree import is_on, outermost, setting, whole_number
from latechunk_assets.documents.scripts import Piece, Script, join_scripts

UNSEEN = ("del", "moveFrom")
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SCRIPTS = {"superscript": Script.SUPER, "subscript": Script.SUB}
_NOTE_STYLES = {"footnote": "decimal", "endnote": "lowerRoman"}
# In half points. Less than this only evens out a line.
_LEAST_RISE = 6


class Runs:
    def __init__(self, main: Part, styles: Styles) -> None:
        self.cited: list[tuple[str, Element]] = []
        """The notes that the text so far refers to, with their marks, for the caller to take."""
        self._styles = styles
        self._notes = {
            (kind, note.get("id")): note
            for kind in _NOTE_STYLES
            for note in main.related_xml(f"{kind}s")
        }
        self._note_counts: Counter[str] = Counter()
        self._in_instruction: list[bool] = []
        self._instruction = ""

    def text(self, paragraph: Element) -> str:
        self._in_instruction = []
        styles = self._styles.sources(paragraph)[1:]
        return join_scripts(self._pieces(paragraph, styles)).strip()

    def _pieces(self, parent: Element, styles: list[Element]) -> Iterator[Piece]:
        for child in outermost(parent, "r", "oMathPara", "oMath", skip=(*UNSEEN, "rt", "pPr")):
            if child.tag == "r":
                yield from self._run(child, styles)
            else:
                yield office_math(child), Script.FORMULA

    def _run(self, run: Element, styles: list[Element]) -> Iterator[Piece]:
        own = [run, *self._styles.chain(setting(run, "rPr", "rStyle"))]
        sources = own + styles
        is_hidden = is_on(inherited(sources, "rPr", "vanish"))
        font = inherited(sources, "rPr", "rFonts", attribute="ascii") or ""
        script = _script(own)
        for child in run:
            if child.tag == "fldChar":
                yield self._field_edge(child)
            elif is_hidden:
                continue
            elif child.tag == "instrText":
                self._instruction += child.text or ""
            elif any(self._in_instruction):
                continue
            elif child.tag == "ruby":
                yield from self._pieces(child, styles)
            elif child.tag in ("footnoteReference", "endnoteReference"):
                yield self._cite(child), Script.NOTE
            else:
                yield _characters(child, font), script

    def _field_edge(self, edge: Element) -> Piece:
        """A field holds an instruction, which can hold other fields, and then its result."""
        match edge.get("fldCharType"):
            case "begin":
                self._in_instruction.append(True)
            case "separate":
                self._in_instruction[-1:] = [False]
            case _:
                self._in_instruction[-1:] = []
        instruction, self._instruction = self._instruction, ""
        return (
            shown_by(instruction)
            if edge.get("fldCharType") == "end"
            else (_choice(edge), Script.PLAIN)
        )

    def _cite(self, reference: Element) -> str:
        kind, mark = reference.tag.removesuffix("Reference"), ""
        if not is_on(reference.get("customMarkFollows")):
            self._note_counts[kind] += 1
            mark = numeral(self._note_counts[kind], _NOTE_STYLES[kind])
        if (note := self._notes.pop((kind, reference.get("id")), None)) is not None:
            self.cited.append((mark, note))
        return mark


def _script(sources: list[Element]) -> Script:
    rise = whole_number(inherited(sources, "rPr", "position"))
    by_hand = Script.SUPER if rise >= _LEAST_RISE else Script.PLAIN
    return _SCRIPTS.get(inherited(sources, "rPr", "vertAlign") or "", by_hand)


def _characters(element: Element, font: str) -> str:
    if element.tag == "t":
        return private_as_drawn(as_drawn(element.text or "", font), "Symbol")
    if element.tag in ("sym", "symEx") and (code := element.get("char")):
        return as_drawn(chr(int(code, 16)), element.get("font", ""))
    return _CHARACTERS.get(element.tag, "")


def _choice(field: Element) -> str:
    """What is ticked or picked in a form. Only what is typed into one is stored as text."""
    if (box := field.find("ffData/checkBox")) is not None:
        checked = setting(box, "checked")
        return "☒" if is_on(setting(box, "default") if checked is None else checked) else "☐"
    if (menu := field.find("ffData/ddList")) is not None:
        entries = dict(enumerate(entry.get("val", "") for entry in menu.findall("listEntry")))
        return entries.get(whole_number(setting(menu, "result") or setting(menu, "default")), "")
    return ""
