"""OpenDocument text."""

from zipfile import ZipFile

import pytest

from latechunk_assets.documents.formats import odt
from latechunk_assets.documents.limits import UnreadableFile

STYLES = """<automatic-styles>
    <style family="text" name="up"><text-properties text-position="super 58%"/></style>
    <style family="text" name="off"><text-properties display="none"/></style>
    <list-style name="L"><list-level-style-number level="1" num-format="I" num-suffix="."/>
    <list-level-style-number level="2" num-format="a" display-levels="2"/></list-style>
    </automatic-styles>"""


@pytest.fixture
def read(tmp_path):
    def read(body, parts=()):
        content = f"<content>{STYLES}<body><text>{body}</text></body></content>"
        with ZipFile(tmp_path / "a.odt", "w") as package:
            for name, xml in {"content.xml": content, **dict(parts)}.items():
                package.writestr(name, xml)
        return odt.read(tmp_path / "a.odt", "id")

    return read


def test_running_text_notes_formulas_and_properties(read):
    body = """<tracked-changes><p>Deleted</p></tracked-changes><h outline-level="1">Basin</h>
        <p>10<span style-name="up">6</span><s/>litres<span style-name="off">Hidden</span><note
        ><note-citation>1</note-citation><note-body><p>Net.</p></note-body></note><annotation
        ><p>Comment</p></annotation> or <frame><object href="./Object 1"/></frame></p>"""
    parts = {
        "Object 1/content.xml": "<math><mfrac><mn>1</mn><mn>4</mn></mfrac></math>",
        "meta.xml": "<a><meta><title>Dues</title><creator>Port Office</creator></meta></a>",
    }
    document = read(body, parts)
    assert document.text == "Basin\n\n10^6 litres [1] or 1/4\n\n[1] Net."
    assert (document.title, document.metadata) == ("Dues", {"author": "Port Office"})


def test_lists_nest_restart_and_go_on(read):
    item = "<list-item><p>x</p></list-item>"
    first = f'<list style-name="L">{item}<list-item><list>{item * 2}</list></list-item></list>'
    more = f'<list style-name="L" continue-numbering="true">{item}</list>'
    text = read(f'{first}{more}<list style-name="L">{item}</list>').text
    assert text.split()[::2] == ["I.", "I.a", "I.b", "II.", "I."]


def test_merged_and_repeated_cells(read):
    document = read(
        """<table><table-row><table-cell number-columns-repeated="3"><p>A</p></table-cell>
        </table-row><table-row><table-cell number-columns-spanned="2"><p>Total</p></table-cell>
        <covered-table-cell/><table-cell><p>19</p></table-cell></table-row></table>"""
    )
    assert document.text == "A | A | A\nTotal |  | 19"


def test_a_password_is_named(read):
    with pytest.raises(UnreadableFile, match="password"):
        read("", {"META-INF/manifest.xml": "<a><encryption-data/></a>"})


def test_a_chart_is_a_table_of_its_values(read):
    row = "<table-row>" + "<table-cell><p>{}</p></table-cell>" * 2 + "</table-row>"
    table = f"<table>{row.format('Quay', 'Tonnes')}{row.format('East', 12)}</table>"
    parts = {"Object 1/content.xml": f"<a><body><chart>{table}</chart></body></a>"}
    document = read('<p><frame><object href="./Object 1"/></frame></p>', parts)
    assert document.text == "Quay | Tonnes\nEast | 12"
