"""Word and PowerPoint."""

from zipfile import ZipFile

import docx
import pptx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.util import Inches

from latechunk_assets.documents.formats import archive
from latechunk_assets.documents.reading import FileReader, UnreadableFile
from latechunk_assets.documents.sections import page_at, split_sections

W = nsdecls("w") + ' xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'


@pytest.fixture(scope="module")
def reader():
    with FileReader() as reader:
        yield reader


def saved_and_read(reader, file, path):
    file.save(str(path))
    [document] = reader.read(path, "id")
    return document


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def append_xml(word, xml):
    word.element.body.extend(parse_xml(f"<w:body {W}>{xml}</w:body>"))


def test_word_structure(reader, tmp_path):
    word = docx.Document()
    word.core_properties.title = "Microsoft Word - draft.doc"
    word.sections[0].header.paragraphs[0].text = "Running header"
    word.add_heading("Lease", 0)
    word.add_heading("Rent", 1)
    table = word.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Monthly"
    table.cell(1, 0).text, table.cell(1, 1).text = "Flat\n3", "900"
    word.styles.add_style("Clause", 1).base_style = word.styles["Heading 2"]
    word.add_paragraph("Arrears", "Clause")
    word.add_paragraph("Remind", "List Number")
    word.add_paragraph("Evict", "List Number")
    document = saved_and_read(reader, word, tmp_path / "lease.docx")
    assert document.title == "Lease"
    assert [(s.headings, document.text[s.start : s.end]) for s in split_sections(document)] == [
        ((), "Running header\n\n"),
        (("Lease", "Rent"), "Lease\n\nRent\n\nMonthly\nFlat 3 | 900\n\n"),
        (("Lease", "Rent", "Arrears"), "Arrears\n\n1. Remind\n2. Evict"),
    ]


def test_word_changes_controls_boxes_and_notes(reader, tmp_path):
    word = docx.Document()
    box = f"<w:txbxContent><w:p>{run('Boxed')}</w:p></w:txbxContent>"
    append_xml(
        word,
        f"""<w:sdt><w:sdtContent><w:p>{run("Pay ")}<w:del>{run("ten")}</w:del>
        <w:ins>{run("five")}</w:ins><w:hyperlink>{run(" euros.")}</w:hyperlink>
        <w:r><w:rPr><w:vanish/></w:rPr><w:t>Hidden</w:t></w:r>
        <w:r><w:footnoteReference w:id="2"/></w:r></w:p></w:sdtContent></w:sdt>
        <w:p><w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice>
        <mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r></w:p>""",
    )
    note = f'<w:footnote w:id="2"><w:p>{run("Net of tax.")}</w:p></w:footnote>'
    notes = f"<w:footnotes {W}>{note}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes)
    word.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    document = saved_and_read(reader, word, tmp_path / "changes.docx")
    assert document.text == "Pay five euros. [1]\n\n[1] Net of tax.\n\nBoxed"


def test_word_clause_numbers(reader, tmp_path):
    word = docx.Document()
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{style}"/>'
        f'<w:lvlText w:val="{label}"/></w:lvl>'
        for depth, (style, label) in enumerate(
            [("upperRoman", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)")]
        )
    )
    definitions = f"""<w:numbering {W}>
        <w:abstractNum w:abstractNumId="90">{levels}</w:abstractNum>
        <w:num w:numId="90"><w:abstractNumId w:val="90"/></w:num></w:numbering>"""
    word.part.numbering_part.element.extend(parse_xml(definitions))
    for depth in (0, 1, 2, 2, 1, 0, 1):
        number = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="90"/></w:numPr>'
        append_xml(word, f"<w:p><w:pPr>{number}</w:pPr>{run('x')}</w:p>")
    document = saved_and_read(reader, word, tmp_path / "clauses.docx")
    assert document.text.split()[::2] == ["I.", "I.1", "(a)", "(b)", "I.2", "II.", "II.1"]


def test_slides(reader, tmp_path):
    deck = pptx.Presentation()
    first = deck.slides.add_slide(deck.slide_layouts[1])
    first.shapes.title.text = "Plan"
    first.placeholders[1].text = "Hire\nShip"
    first.notes_slide.notes_text_frame.text = "Mention the budget."
    deck.slides.add_slide(deck.slide_layouts[6])
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    table = shapes.add_table(1, 2, 0, Inches(3), Inches(4), Inches(1)).table
    table.cell(0, 0).text, table.cell(0, 1).text = "Q1", "40"
    shapes.add_group_shape().shapes.add_textbox(0, 0, Inches(1), Inches(1)).text = "Grouped"
    document = saved_and_read(reader, deck, tmp_path / "plan.pptx")
    assert document.title == "Plan"
    assert [
        (page_at(document, s.start), s.headings, document.text[s.start : s.end])
        for s in split_sections(document)
    ] == [
        (1, ("Plan",), "Plan\n\nHire\nShip\n\nMention the budget.\n\n"),
        (3, ("Slide 3",), "Grouped\n\nQ1 | 40"),
    ]


@pytest.mark.parametrize("extension", ["docx", "pptx", "epub"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PK\x03\x04 cut short", "half copied"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "password"),
        (b"PK\x05\x06" + bytes(18), "damaged"),
    ],
)
def test_bad_packages(reader, tmp_path, extension, content, cause):
    path = tmp_path / f"bad.{extension}"
    path.write_bytes(content)
    with pytest.raises(UnreadableFile, match=cause):
        list(reader.read(path, "id"))


def test_unpacked_size_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 100)
    with ZipFile(tmp_path / "big.docx", "w") as package:
        package.writestr("media.bin", bytes(101))
    with pytest.raises(UnreadableFile, match="101 unpacked bytes"):
        archive.check_archive(tmp_path / "big.docx")
