"""Metadata from the file system, from a document and from the user's own table."""

import os
from datetime import UTC, date, datetime

import pytest

from latechunk_assets.documents.folder import list_folder
from latechunk_assets.documents.listing import Selection
from latechunk_assets.documents.metadata_file import with_supplied_metadata
from latechunk_assets.documents.properties import plain_values, properties
from latechunk_assets.documents.reading import FileReader
from latechunk_assets.errors import UsageError

NAMES = ["a.txt", "acme/a.txt", "acme/2024/Báo [1].txt", "rows.jsonl"]


@pytest.fixture
def describe(tmp_path):
    source, table = tmp_path / "source", tmp_path / "source" / "metadata.csv"
    for name in NAMES:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text("text")
        os.utime(source / name, (0, datetime(2024, 3, 1, 23, tzinfo=UTC).timestamp()))

    def describe(content, encoding="utf-8"):
        table.write_text(content, encoding)
        listing = with_supplied_metadata(list_folder(source, Selection([], []), [table]), table)
        return {file.path: file.description for file in listing.files}, listing.unmatched

    return describe


@pytest.mark.parametrize(
    ("separator", "encoding"), [(",", "utf-8"), (";", "cp1252"), ("\t", "utf-16")]
)
def test_rows_describe_the_files_that_they_match(describe, separator, encoding):
    rows = [
        "Our files",
        "",
        "Path|Company|year|title|code",
        "*|Nobody",
        "ACME\\|Acme|2023||007",
        "acme/2024/báo [1].txt||2024|Annual report",
        "a.txt||1999",
        "acne/|Acne",
        "*.json?||||j",
    ]
    found, unmatched = describe("\r\n".join(rows).replace("|", separator), encoding)
    assert {path: it.supplied for path, it in found.items()} == {
        "a.txt": {"company": "Nobody", "year": 1999},
        "acme/a.txt": {"company": "Acme", "year": 2023, "code": "007"},
        NAMES[2]: {"company": "Acme", "year": 2024, "code": "007", "title": "Annual report"},
        "rows.jsonl": {"company": "Nobody", "code": "j"},
    }
    assert [it.partition(" of ")[0] for it in unmatched] == ['"acne/" in row 8']


def test_the_user_outranks_the_document_and_that_the_file_system(describe):
    found, _ = describe("path,author,title\n*.txt,Me,Mine")
    own = {"author": "Them", "year": 1}
    assert found["a.txt"].title("Theirs") == "Mine"
    assert found["a.txt"].metadata(own) == {"modified": "2024-03-01", "author": "Me", "year": 1}
    assert found["a.txt"].metadata({"modified": "2001-01-01"})["modified"] == "2001-01-01"
    assert found["rows.jsonl"].metadata(own) == own


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("company,year\nAcme,2024", "no header names a column `path`"),
        ("path,company\na.txt,Acme, Inc.", "row 2 has more cells"),
        ("path,company\n,Acme", "row 2 has no path"),
        ("path,year,Year\na.txt,1,2", "two columns are named `year`"),
        ('path,title\na.txt,"Open\nb.txt,Next\n', "row 2 has a quotation mark"),
    ],
)
def test_a_faulty_table_is_refused(describe, content, cause):
    with pytest.raises(UsageError, match=cause):
        describe(content)


def test_every_file_has_its_type(tmp_path):
    (tmp_path / "a.TXT").write_text("text")
    [document] = FileReader().read(tmp_path / "a.TXT", "a.TXT")
    assert document.metadata == {"type": "txt"}


@pytest.mark.parametrize(
    "created", ["D:20240301120000+01'00'", "2024-03-01T12:00:00Z", datetime(2024, 3, 1, 12)]
)
def test_properties_have_one_form(created):
    found = properties(author=" Ann ", subject="", keywords="a, b;", created=created, note=None)
    assert found == {"author": "Ann", "keywords": ["a", "b"], "created": "2024-03-01"}


def test_front_matter_values_are_json_and_bounded():
    endless = []
    endless += [endless] * 9
    found = plain_values({1: date(2024, 3, 1), "draft": False, "n": float("nan"), "x": endless})
    assert found == {"1": "2024-03-01", "draft": False}
