"""A page's tables, told apart from those that only lay the page out."""

from itertools import takewhile

from selectolax.lexbor import LexborNode

from latechunk_assets.documents.builder import DocumentBuilder, one_line
from latechunk_assets.documents.formats.html.inline import text_of
from latechunk_assets.documents.formats.xml_tree import whole_number
from latechunk_assets.documents.grid import Cell

_CELL_ROLES = ("cell", "gridcell", "columnheader", "rowheader")
_GROUP_ORDER = {"thead": 0, "tfoot": 2}


def holds_rows(node: LexborNode) -> bool:
    role = node.attributes.get("role")
    if node.tag != "table":
        return role in ("table", "grid") and bool(node.css_first("[role=row]"))
    rows = [_cells(row) for group in _row_groups(node) for row in group]
    if role in ("presentation", "none") or sum(map(len, rows)) < 2:
        return False
    if any(cell.tag == "th" for row in rows for cell in row):
        return True
    # Without a header, one that holds headings or other tables lays out the page.
    if any(cell.css_first("table, h1, h2, h3, h4, pre") for row in rows for cell in row):
        return False
    return any(sum(bool(cell.text().strip()) for cell in row) > 1 for row in rows)


def add_table(builder: DocumentBuilder, table: LexborNode) -> None:
    caption = next((one_line(text_of(it)) for it in table.iter() if it.tag == "caption"), "")
    builder.add(caption)
    if table.parent and table.parent.tag == "figure":
        caption = caption or "".join(text_of(it) for it in table.parent.css("figcaption")[:1])
    groups = _row_groups(table)
    rows = [
        [_cell(cell, rows_left=len(group) - at) for cell in _cells(row)]
        for group in groups
        for at, row in enumerate(group)
    ]
    header_rows = _marked_header_rows([row for group in groups for row in group])
    builder.add_table(rows, header_rows, one_line(caption) or None)


def _row_groups(table: LexborNode) -> list[list[LexborNode]]:
    if table.tag != "table":
        return [table.css("[role=row]")]
    groups = sorted(table.iter(), key=lambda group: _GROUP_ORDER.get(group.tag or "", 1))
    return [[row for row in group.iter() if row.tag == "tr"] for group in groups]


def _cells(row: LexborNode) -> list[LexborNode]:
    elements = (child for child in row.iter() if child.is_element_node)
    return [it for it in elements if it.tag in ("td", "th") or _role(it) in _CELL_ROLES]


def _role(node: LexborNode) -> str | None:
    return node.attributes.get("role")


def _cell(cell: LexborNode, rows_left: int) -> Cell:
    # A tick is often a picture.
    text = text_of(cell).strip() or " ".join(it.attrs["alt"] or "" for it in cell.css("img[alt]"))
    columns, rows = (whole_number(cell.attributes.get(it), 1) for it in ("colspan", "rowspan"))
    return Cell(text, columns, min(rows or rows_left, rows_left))


def _marked_header_rows(rows: list[LexborNode]) -> int | None:
    marked = list(takewhile(_is_header_row, rows))
    if any(len(_cells(row)) > 1 for row in marked) and len(marked) < len(rows):
        # A lone cell at the end heads only the first group of rows.
        while len(_cells(marked[-1])) == 1 and not _is_in_head(marked[-1]):
            marked.pop()
        return len(marked)
    shapes = [[cell.tag for cell in _cells(row)] for row in rows[len(marked) :]]
    is_list_of_facts = ["th", "td"] in shapes and all(len(shape) <= 2 for shape in shapes)
    return len(marked) if is_list_of_facts and ["td", "td"] not in shapes[:1] else None


def _is_header_row(row: LexborNode) -> bool:
    filled = [cell for cell in _cells(row) if cell.text().strip()]
    return _is_in_head(row) or all(it.tag == "th" or _role(it) == "columnheader" for it in filled)


def _is_in_head(row: LexborNode) -> bool:
    return row.parent is not None and row.parent.tag == "thead"
