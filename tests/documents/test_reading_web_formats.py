"""HTML and EPUB."""

from zipfile import ZipFile

import pytest

from latechunk_assets.documents.formats import epub, html
from latechunk_assets.documents.limits import UnreadableFile
from latechunk_assets.documents.sections import split_sections


@pytest.fixture
def page(tmp_path):
    def page(markup, encoding="utf-8"):
        (tmp_path / "page.html").write_bytes(markup.encode(encoding))
        return html.read(tmp_path / "page.html", "id")

    return page


def test_only_the_content_is_read(page):
    document = page(
        """<title>Pumps</title><style>p {}</style>
        <header><a>Logo</a></header><nav class="navbar" hidden><nav>Home</nav></nav>
        <header><h1>Pump <a class="headerlink">¶</a></h1></header>
        <script>track()</script><!-- note --><p style="display: none">Secret</p>
        <p>It is <b>un</b>usually\n  quiet &amp; cheap.<br>Really.</p>
        <h2>Parts</h2><ul><li><p>Rotor</p><li>Seal<li>Ring</ul><pre>if x:\n    y</pre>
        <table><caption>Prices</caption><tr><th>Part<th>Cost<tr><td><p>A</p><p>B</p><td>3</table>
        <footer>Imprint</footer>"""
    )
    assert document.title == "Pumps"
    assert document.text == (
        "Pump\n\nIt is unusually quiet & cheap.\nReally.\n\nParts\n\n- Rotor\n\n- Seal\n- Ring"
        "\n\nif x:\n    y\n\nPrices\n\nPart | Cost\nA B | 3"
    )
    assert [s.headings for s in split_sections(document)] == [("Pump",), ("Pump", "Parts")]


def test_the_main_element_wins(page):
    assert page("<div>Menu</div><main><header>Lead</header>Story</main>").text == "Lead\n\nStory"


def test_a_layout_table_keeps_its_headings(page):
    document = page("<table><tr><td><h1>News</h1><p>Text</p></td></tr></table>")
    assert (document.title, document.text) == ("News", "News\n\nText")


@pytest.mark.parametrize(
    ("declared", "saved_as", "text"),
    [
        ("windows-1251", "cp1251", "Привет"),
        ("Shift_JIS", "shift_jis", "日本語です"),
        ("ISO-8859-1", "cp1252", "It’s 5 €"),
        ("windows-1251", "utf-8", "Привет"),
        ("utf-8", "cp1252", "café"),
        ("nonsense", "utf-16", "café"),
    ],
)
def test_declared_encodings(page, declared, saved_as, text):
    assert page(f'<meta charset="{declared}"><p>{text}</p>', saved_as).text == text


def test_nesting_is_limited(page):
    assert page("<div>" * 2_000 + "Deep").text == "Deep"
    for too_deep in ("<div>" * 200_000, "<span>" * 6_000):
        with pytest.raises(UnreadableFile, match="levels of nesting"):
            page(too_deep + "Deeper")


def write_book(path, extra=()):
    members = {
        "META-INF/container.xml": '<container><rootfile full-path="b/book.opf"/></container>',
        "b/book.opf": """<package xmlns="http://www.idpf.org/2007/opf">
            <metadata><title xmlns="http://purl.org/dc/elements/1.1/">Voyage</title></metadata>
            <manifest>
              <item id="two" href="a.xhtml" media-type="application/xhtml+xml"/>
              <item id="one" href="first%20day.xhtml" media-type="application/xhtml+xml"/>
              <item id="nav" href="nav.xhtml" media-type="application/xhtml+xml" properties="nav"/>
            </manifest>
            <spine><itemref idref="nav"/><itemref idref="one"/><itemref idref="two"/></spine>
            </package>""",
        "b/nav.xhtml": '<html><body><nav><a href="a.xhtml#top">Landfall</a></nav></body></html>',
        "b/first day.xhtml": "<html><title/><body><h1>Départ</h1>We left.</body></html>",
        "b/a.xhtml": "<html><body><p>We arrived.</p></body></html>",
    }
    with ZipFile(path, "w") as book:
        for name, content in (members | dict(extra)).items():
            book.writestr(name, content)
    return path


def test_a_book_is_read_in_spine_order(tmp_path):
    document = epub.read(write_book(tmp_path / "book.epub"), "id")
    assert document.title == "Voyage"
    assert [(s.headings, document.text[s.start : s.end]) for s in split_sections(document)] == [
        (("Départ",), "Départ\n\nWe left.\n\n"),
        (("Landfall",), "We arrived."),
    ]


def test_drm_is_named_but_a_protected_font_is_no_obstacle(tmp_path):
    def protecting(name):
        listing = f'<encryption><CipherReference URI="{name}"/></encryption>'
        return write_book(tmp_path / "book.epub", {"META-INF/encryption.xml": listing})

    assert epub.read(protecting("b/font.otf"), "id").title == "Voyage"
    with pytest.raises(UnreadableFile, match="DRM"):
        epub.read(protecting("b/a.xhtml"), "id")


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("10<sup>6</sup> l of H<sub>2</sub>O", "10^6 l of H2O"),
        ('Brunel<sup><a href="#n2">2</a></sup> dug', "Brunel [2] dug"),
        ('<style>.c1 {vertical-align: super}</style>450<span class="c1">1</span>', "450^1"),
        ('10<span style="VERTICAL-ALIGN:super">3</span>', "10^3"),
        ("2<sup>1</sup>/<sub>4</sub>", "2 1/4"),
        ("pays <math><mfrac><mn>1</mn><mn>4</mn></mfrac></math>", "pays 1/4"),
        ('50 <font face="Symbol">m</font>g', "50 µg"),
        ('<ol type="a" start="2"><li>x<li value="5">y<li>z</ol>', "b. x\ne. y\nf. z"),
        ('Boat: <input value="Tern"><input type="password" value="x">', "Boat: Tern"),
        ("<select><option>A<option selected>B</select><input type=checkbox checked>", "B ☒"),
    ],
)
def test_running_text_reads_as_it_is_shown(page, markup, text):
    assert page(markup).text == text


def test_all_that_a_visitor_can_reveal_is_read_wherever_it_stands(page):
    document = page(
        """<main><h1>Questions</h1><button>May I fish?</button><div hidden>From the pier.</div>
        <nav><a role="tab">Summer</a><a role="tab">Winter</a></nav>
        <div role="tabpanel">At ten.</div><div role="tabpanel" hidden>At four.</div></main>
        <aside><h2>Fees</h2><p id="fee" style="display:none">Two euros.</p></aside>
        <footer><a href="/">Start</a> | <a href="/x">Jobs</a><p>Call 555 0100.</p></footer>
        <script>show("fee")</script>"""
    )
    assert [
        (s.headings, document.text[s.start : s.end].split()) for s in split_sections(document)
    ] == [
        (
            ("Questions",),
            str.split("Questions May I fish? From the pier. Summer At ten. Winter At four."),
        ),
        ((), str.split("Fees Two euros. Call 555 0100.")),
    ]


def test_a_table_with_spans_and_a_head_of_two_rows(page):
    document = page(
        """<table><caption>Dues, in euros.</caption><tfoot><tr><td colspan=2>Total<td>19</tfoot>
        <thead><tr><td rowspan=2>Quay<td colspan=2>Year<tr><td>1<td>2</thead>
        <tr><td rowspan=0>East<td><img alt="yes"><td>12<tr><td><td>7</table>"""
    )
    assert document.text.split("\n")[-3:] == ["East | yes | 12", "East |  | 7", "Total |  | 19"]
    assert document.tables[0].header == "Dues, in euros.\nQuay | Year 1 | Year 2"


def test_a_pages_properties(page):
    document = page('<html lang="de"><meta name="Author" content="Port Office"><p>Text')
    assert document.metadata == {"author": "Port Office", "language": "de"}


def test_a_books_stylesheet_raises_text_and_a_missing_chapter_costs_only_itself(tmp_path):
    chapter = '<html><body>10<span class="up">6</span></body></html>'
    path = write_book(
        tmp_path / "a.epub", {"b/a.xhtml": chapter, "s.css": ".up{vertical-align:super}"}
    )
    with ZipFile(path) as whole, ZipFile(tmp_path / "b.epub", "w") as part:
        for name in set(whole.namelist()) - {"b/first day.xhtml"}:
            part.writestr(name, whole.read(name))
    document = epub.read(tmp_path / "b.epub", "id")
    assert document.text == "10^6"
    assert "first day.xhtml is missing" in document.omissions[0]
