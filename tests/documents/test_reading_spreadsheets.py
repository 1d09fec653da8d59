"""Workbooks and CSV files give what their sheets show."""

import csv
import io
import zipfile
from datetime import date

import pytest
import xlsxwriter
import xlwt

from latechunk_assets.documents.formats.spreadsheets.sheet import MAX_ROWS
from latechunk_assets.documents.reading import UnreadableFile
from latechunk_assets.documents.sections import split_sections

SHOWN = """\
Budget

Harbour costs, in euros.

Item | Spent |  | Due
| 2023 | 2024
Fuel |  | 1,234.50 | 2024-03-01
Rent | 12.5% | TRUE
Total |  | (19)

Notes

Berth nine"""
FORMATS = {(4, 3): "#,##0.00", (4, 4): 14, (5, 2): "0.0%", (7, 3): "0_);(0)"}
CELLS = {
    (0, 2): "Harbour costs, in euros.",
    (2, 1): "Item", (2, 2): "Spent", (2, 4): "Due",
    (3, 2): 2023, (3, 3): 2024,
    (4, 1): "Fuel", (4, 3): 1234.5, (4, 4): date(2024, 3, 1),
    (5, 1): "Rent", (5, 2): 0.125, (5, 3): True,
    (7, 1): "Total", (7, 3): -19,
}  # fmt: skip
MERGED = [(2, 1, 3, 1), (2, 2, 2, 3), (7, 1, 7, 2)]


def xlsx(fill, **options):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, **options}) as book:
        fill(book)
    return file.getvalue()


def budget_xlsx(**options):
    def fill(book):
        book.set_properties({"title": "Port budget", "author": "Ann"})
        sheet = book.add_worksheet("Budget")
        for cells in MERGED:
            sheet.merge_range(*cells, "")
        for place, value in CELLS.items():
            sheet.write(*place, value, book.add_format({"num_format": FORMATS.get(place, 0)}))
        book.add_worksheet("Empty")
        book.add_worksheet("Notes").insert_textbox("B2", "Berth nine")
        book.add_worksheet("Hidden").write("A1", "Salaries")
        book.get_worksheet_by_name("Hidden").hide()

    return xlsx(fill, **options)


def budget_xls():
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Budget", cell_overwrite_ok=True)
    for top, left, bottom, right in MERGED:
        sheet.merge(top, bottom, left, right)
    for place, value in CELLS.items():
        code = FORMATS.get(place, "General")
        sheet.write(*place, value, xlwt.easyxf(num_format_str="M/D/YY" if code == 14 else code))
    book.add_sheet("Notes").write(1, 1, "Berth nine")
    hidden = book.add_sheet("Hidden")
    hidden.write(0, 0, "Salaries")
    hidden.visibility = 1
    book.save(file)
    return file.getvalue()


def ods(tables):
    def cell(text, attributes=""):
        return f"<table-cell {attributes}>{text and f'<p>{text}</p>'}</table-cell>"

    def row(cells):
        written = (cell(it) if isinstance(it, str) else cell(*it) for it in cells)
        return f"<table-row>{''.join(written)}{cell('', FILLER)}</table-row>"

    body = "".join(
        f'<table name="{name}" style-name="{name}">{"".join(map(row, rows))}'
        f'<table-row number-rows-repeated="1048000">{cell("", FILLER)}</table-row></table>'
        for name, rows in tables.items()
    )
    styles = '<style name="Hidden"><table-properties display="false"/></style>'
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(
            "content.xml",
            f'<document-content xmlns="urn:any"><automatic-styles>{styles}</automatic-styles>'
            f"<body><spreadsheet>{body}</spreadsheet></body></document-content>",
        )
    return file.getvalue()


FILLER = 'number-columns-repeated="16000"'


def budget_ods():
    wide, tall = 'number-columns-spanned="2"', 'number-rows-spanned="2"'
    budget = [
        [("", 'number-columns-repeated="2"'), "Harbour costs,<s/>in euros."],
        [],
        ["", ("Item", tall), ("Spent", wide), "", "Due"],
        ["", "", "2023", ("", 'value="2024"')],
        ["", "Fuel", "", ("1,234.50", 'value="1234.5"'), "2024-03-01"],
        ["", "Rent", "12.5%", "TRUE"],
        [],
        ["", ("Total", wide), "", "(19)"],
    ]
    return ods({"Budget": budget, "Notes": [["Berth nine"]], "Hidden": [["Salaries"]]})


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.xlsx", budget_xlsx),
        ("mac.xlsx", lambda: budget_xlsx(date_1904=True)),
        ("renamed.xls", budget_xlsx),
        ("a.xls", budget_xls),
        ("a.ods", budget_ods),
    ],
)
def test_every_format_gives_what_the_sheets_show(read_one, name, make):
    document = read_one(name, make())
    assert document.text == SHOWN
    assert [it.headings for it in split_sections(document)] == [("Budget",), ("Notes",)]
    [table] = document.tables
    assert table.header == "Harbour costs, in euros.\nItem | Spent 2023 | Spent 2024 | Due"


def test_a_workbook_has_its_properties_and_no_sheets_name_for_a_title(read_one):
    document = read_one("a.xlsx", budget_xlsx())
    assert (document.title, document.metadata["author"]) == ("Port budget", "Ann")
    assert read_one("a.ods", ods({"Tabelle1": [["Berth nine"]]})).title == ""


def test_raised_text_and_formulas(read_one):
    def fill(book):
        sheet = book.add_worksheet("S")
        sheet.write_rich_string("A1", "10", book.add_format({"font_script": 1}), "6", " litres")
        sheet.write_formula("B1", "=1+2", value=3)
        sheet.write_formula("C1", "=1/0", value="#DIV/0!")
        sheet.write_formula("D1", "=B1*2", value="")
        sheet.write_formula("E1", "=B1*3")

    document = read_one("a.xlsx", xlsx(fill))
    assert document.text == "S\n\n10^6 litres | 3 | #DIV/0! | =B1*2 | =B1*3"
    assert "never calculated (2 of them)" in document.omissions[0]


def test_raised_text_in_an_old_workbook(read_one):
    book, file = xlwt.Workbook(), io.BytesIO()
    raised = xlwt.easyfont("escapement superscript")
    book.add_sheet("S").write_rich_text(0, 0, ["10", ("6", raised), (" litres", xlwt.Font())])
    book.save(file)
    assert read_one("a.xls", file.getvalue()).text == "S\n\n10^6 litres"


def test_a_data_dump_costs_only_its_sheet(read_one):
    document = read_one("a.ods", ods({"Dump": [["x"]] * (MAX_ROWS + 1), "Notes": [["Berth nine"]]}))
    assert document.text == "Notes\n\nBerth nine"
    assert document.omissions[0].startswith('sheet "Dump": over the limit of 20,000 rows')
    with pytest.raises(UnreadableFile, match=r"^over the limit of 20,000 rows"):
        read_one("a.csv", "a,b\n" * (MAX_ROWS + 1))
    with pytest.raises(UnreadableFile, match="1,000,000 cells"):
        read_one("a.ods", ods({"Wide": [[("x", 'number-columns-repeated="2000000000"')]]}))


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.ods"])
def test_half_a_workbook_is_refused(read_one, name):
    whole = {"a.xlsx": budget_xlsx, "a.xls": budget_xls, "a.ods": budget_ods}[name]()
    with pytest.raises(UnreadableFile, match="damaged"):
        read_one(name, whole[: len(whole) // 4])


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_csv_is_the_same_however_it_was_saved(read_one, separator, encoding):
    rows = [
        ["Prices, 2024"],
        [],
        ["Item", "Note", "Price"],
        ["Café", 'A "big" one; hot,\nwith milk', "1,50"],
        ["", "", ""],
        ["Tea", "", "1,20"],
    ]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    document = read_one("a.csv", text.getvalue().encode(encoding))
    assert document.text == (
        "Prices, 2024\n\nItem | Note | Price\n"
        'Café | A "big" one; hot, with milk | 1,50\nTea |  | 1,20'
    )
    assert document.tables[0].header == "Prices, 2024\nItem | Note | Price"


@pytest.mark.parametrize(
    ("content", "headers"),
    [
        ("Item,Cost\nFuel,7\n\nStaff\nName,Days\nAnn,3", ["Item | Cost", "Staff\nName | Days"]),
        ("Item,Q1,Q2\nFuel,7,8\n\nRent,n/a,n/a\nTax,1,2", ["Item | Q1 | Q2"]),
        ("Item,Cost\nFuel,7\n\nFixed\nRent,5\nTax,1", ["Item | Cost"]),
        ("Ask,Answer\nWhy?,Because\n\nHow?,So\nWhen?,Now", ["Ask | Answer"]),
        ("Account,1234\n\nDay,Payee,Note\nMon,Ann,Rent", ["", "Day | Payee | Note"]),
        ("Account,1234\nDay,Payee,Note\nMon,Ann,Rent", ["", "Day | Payee | Note"]),
        (",Q4,,Year,\nItem,A,B,A,B\nFuel,1,2,3,4", ["Item | Q4 A | Q4 B | Year A | Year B"]),
        ("Item,2024-01-31,2024-02-29\nFuel,7,8", ["Item | 2024-01-31 | 2024-02-29"]),
        ("sep=;\nA,B;C\n1,5;2", ["A,B | C"]),
    ],
)
def test_each_table_on_a_sheet_has_its_own_header(read_one, content, headers):
    assert [table.header for table in read_one("a.csv", content).tables] == headers


def test_an_open_quotation_mark_is_named(read_one):
    with pytest.raises(UnreadableFile, match="row 2 has a quotation mark"):
        read_one("a.csv", 'Item,Size\n"Pipe,3\nNut,"4"\n')


def test_exports_that_only_claim_to_be_xls(read_one):
    page = "<table><tr><td>Item<td>Cost<tr><td>Fuel<td>7</table>"
    for content in (page, "Item\tCost\nFuel\t7"):
        assert read_one("a.xls", content).text == "Item | Cost\nFuel | 7"


def test_labels_are_no_document_but_a_table_of_answers_is(read_one):
    assert read_one("a.csv", "Question;Document;Quote;Note\nWho pays?;a.md;We do;") is None
    assert read_one("a.tsv", "query-id\tcorpus-id\tscore\nq1\td1\t1") is None
    assert "We do" in read_one("a.csv", "Question,Answer,Document\nWho pays?,We do,a.md").text
