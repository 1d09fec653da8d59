import pyarrow.parquet as pq
import pytest
from support import prose

ADDED_IN_FORMAT_2 = {"tables", "page_end", "table_header"}


@pytest.fixture
def earlier(site):
    """A state whose tables have only the columns of format 1."""
    site.set(state={"shards": 1})
    site.write("a.txt", f"Zebra. {prose(0)}")
    site.update()
    for file in (site.state / "tables").iterdir():
        table = pq.read_table(file)
        pq.write_table(table.drop_columns(list(ADDED_IN_FORMAT_2 & {*table.column_names})), file)
    (site.state / "format").write_text("1\n")
    return site


def test_reading_leaves_the_format_as_it_is(earlier):
    assert earlier.found("zebra") == {"a.txt"}
    assert earlier.json("sql", "SELECT DISTINCT page_end FROM chunks") == [{"page_end": None}]
    assert earlier.json("lineage", "a.txt")["chunks"]
    assert (earlier.state / "format").read_text() == "1\n"


def test_an_update_keeps_the_rows_and_raises_the_format(earlier, tmp_path):
    earlier.write("b.txt", "Walrus.")
    earlier.update()
    earlier.assert_equals_rebuild(tmp_path / "rebuild")
    assert (earlier.state / "format").read_text() == "2\n"
