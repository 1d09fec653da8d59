"""Word's own ways to store numbers, symbols, formulas, fields and tables."""

from zipfile import ZipFile

import pytest

from latechunk_assets.documents.formats import docx
from latechunk_assets.documents.sections import split_sections

SPACES = {
    "usual": "http://schemas.openxmlformats.org/officeDocument/2006",
    "strict": "http://purl.oclc.org/ooxml/officeDocument",
}


@pytest.fixture
def word(tmp_path):
    """Reads a file with this body, and with a part of each kind given."""

    def word(body, variant="usual", **parts):
        kinds = f"{SPACES[variant]}/relationships"

        def links(targets):
            listed = "".join(
                f'<Relationship Id="{kind}" Type="{kinds}/{kind}" Target="{to}"/>'
                for kind, to in targets.items()
            )
            return f"<Relationships>{listed}</Relationships>"

        names = {kind: f"{kind}.html" if kind == "aFChunk" else f"{kind}.xml" for kind in parts}
        spaces = f'xmlns="{SPACES[variant]}/main" xmlns:r="{kinds}"'
        with ZipFile(tmp_path / "a.docx", "w") as package:
            package.writestr("_rels/.rels", links({"officeDocument": "/Word/Main.xml"}))
            package.writestr("word/main.xml", f"<document {spaces}><body>{body}</body></document>")
            package.writestr("word/_rels/main.xml.rels", links(names | {"image": "../NULL"}))
            package.writestr("word/media/scan.png", "")
            for kind, content in parts.items():
                package.writestr(f"word/{names[kind]}", f"<{kind}>{content}</{kind}>")
        return docx.read(tmp_path / "a.docx", "id")

    return word


def run(text, look=""):
    return f"<r><rPr>{look}</rPr><t>{text}</t></r>"


def paragraph(text, style=""):
    return f"<p><pPr>{style}</pPr>{run(text)}</p>"


def field(*instruction, data=""):
    words = "".join(f"<r><instrText>{word}</instrText></r>" for word in instruction)
    begin = f'<r><fldChar fldCharType="begin"><ffData>{data}</ffData></fldChar></r>'
    return f'{begin}{words}<r><fldChar fldCharType="end"/></r>'


def cell(text, merge=""):
    return f"<tc><tcPr>{merge}</tcPr>{paragraph(text)}</tc>"


@pytest.mark.parametrize("variant", SPACES)
def test_a_file_with_a_broken_link_and_no_styles_is_read(word, variant):
    assert word(paragraph("Berth nine", '<pStyle val="Heading1"/>'), variant).title == "Berth nine"


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (run("10") + run("6", '<vertAlign val="superscript"/>'), "10^6"),
        (run("450") + run("1", '<rStyle val="Raised"/>'), "450^1"),
        ('<r><sym font="Symbol" char="F02D"/></r>' + run("20"), "−20"),
        (run("m", '<rFonts ascii="Symbol"/>') + run("g"), "µg"),
        ('<r><sym font="Wingdings" char="F0FC"/></r>', "✓"),
        (
            run("2") + f"<oMath><f><num>{run(1)}</num><den>{run('n+4')}</den></f></oMath>",
            "2 1/(n+4)",
        ),
        (f"<oMath><sSup><e>{run('x')}</e><sup>{run(2)}</sup></sSup>{run('y')}</oMath>", "x^2 y"),
        (f"<oMath><rad><deg/><e>{run(16)}</e></rad><d><e>{run('a')}</e></d></oMath>", "√16 (a)"),
        (field("EQ \\f(1,", "4)"), "1/4"),
        (field('SYMBOL 109 \\f "Symbol"'), "µ"),
        (field("FORMCHECKBOX", data='<checkBox><default val="0"/><checked/></checkBox>'), "☒"),
        (field(data='<ddList><result val="1"/><listEntry/><listEntry val="B"/></ddList>'), "B"),
    ],
    ids=range(12),
)
def test_text_reads_as_it_is_shown(word, runs, text):
    raised = '<style styleId="Raised"><rPr><vertAlign val="superscript"/></rPr></style>'
    assert word(f"<p>{runs}</p>", styles=raised).text == text


def test_numbers_of_legal_linked_and_restarted_lists(word):
    def level(depth, style, label, more=""):
        parts = f'<start val="1"/><numFmt val="{style}"/><lvlText val="{label}"/>{more}'
        return f'<lvl ilvl="{depth}">{parts}</lvl>'

    def item(list_id, depth):
        return paragraph("x", f'<numPr><ilvl val="{depth}"/><numId val="{list_id}"/></numPr>')

    in_words = f'<startOverride val="21"/>{level(0, "ordinalText", "%1:")}'
    numbering = f"""
        <abstractNum abstractNumId="1"><styleLink val="Firm"/>{level(0, "upperRoman", "%1.")}
        {level(1, "decimalZero", "%1.%2", '<isLgl/><pStyle val="Clause"/>')}</abstractNum>
        <abstractNum abstractNumId="2"><numStyleLink val="Firm"/></abstractNum>
        <num numId="1"><abstractNumId val="1"/></num><num numId="2"><abstractNumId val="2"/></num>
        <num numId="3"><abstractNumId val="1"/>
        <lvlOverride ilvl="0">{in_words}</lvlOverride></num>"""
    clause = '<style styleId="Clause"><pPr><numPr><numId val="1"/></numPr></pPr></style>'
    deleted = '<p><pPr><numPr><numId val="1"/></numPr><rPr><del/></rPr></pPr></p>'
    body = item(1, 0) + deleted + item(2, 0) + item(2, 1) + paragraph("x", '<pStyle val="Clause"/>')
    text = word(body + item(3, 0), numbering=numbering, styles=clause).text
    assert text.split()[::2] == ["I.", "II.", "2.01", "2.02", "Twenty-first:"]


def test_a_table_with_merges_a_late_row_and_its_caption_below(word):
    rows = [
        "<trPr><tblHeader/></trPr>" + cell("Size") + cell("10") + cell("20"),
        cell("East", '<vMerge val="restart"/>') + cell("1") + cell("2"),
        cell("", "<vMerge/>") + cell("") + cell("3"),
        '<trPr><gridBefore val="2"/></trPr>' + cell("4"),
        "<trPr><del/></trPr>" + cell("Gone"),
        cell("Total", '<gridSpan val="2"/>') + cell("19"),
    ]
    table = "".join(f"<tr>{row}</tr>" for row in rows)
    document = word(f"<tbl>{table}</tbl>" + paragraph("Table 1 Rope", '<pStyle val="Caption"/>'))
    lines = ["East | 1 | 2", "East |  | 3", "|  | 4", "Total |  | 19"]
    assert document.text.split("\n")[1:5] == lines
    assert document.tables[0].header == "Table 1 Rope\nSize | 10 | 20"


def test_a_clause_in_a_headings_style_and_a_footer_stand_under_no_wrong_heading(word):
    clause = "The tenant pays the rent. " * 6
    body = "".join(
        paragraph(text, f'<pStyle val="Heading{level}"/>' if level else "")
        for text, level in [("Lease", 1), ("Term", 2), ("One year.", 0), (clause, 2)]
    )
    footer = paragraph("Lease") + paragraph("Page 1 of 3") + paragraph("Kittiwake Ltd")
    document = word(body + '<sectPr><footerReference r:id="footer"/></sectPr>' * 2, footer=footer)
    sections = split_sections(document)
    assert [it.headings for it in sections] == [("Lease", "Term"), ("Lease",), ()]
    assert document.text[sections[-1].start :] == "Kittiwake Ltd"


def test_an_inserted_page_is_read_in_its_place(word):
    body = paragraph("Before") + '<altChunk r:id="aFChunk"/>'
    assert word(body, aFChunk="<p>Inside</p>").text == "Before\n\nInside"


def test_what_cannot_be_read_is_reported(word):
    assert "only pictures" in word("<p/>").omissions[0]
    old_formula = f'<p>{run("Pay")}<r><object><OLEObject ProgID="Equation.3"/></object></r></p>'
    assert "Equation Editor" in word(old_formula).omissions[0]
