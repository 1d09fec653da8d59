import unicodedata
from datetime import date

import pytest
from support import Site

from latechunk import Index, UsageError
from latechunk_assets.retrieval.filters import parse_where

NFD = unicodedata.normalize("NFD", "Müller")
FILES = {
    "a.txt", "legal/b.txt", "legal/old/c.md", "x/legal/d.txt", f"{NFD}.TXT",
    "[2024] report.txt", "2 report.txt", "[2024-01] memo.txt", "#1.txt",
}  # fmt: skip
ROWS = {
    "whole": {"year": 2024, "tags": ["a", "b"], "code": "007", "on": "2024-03-01", "ok": True},
    "float": {"year": 2024.0, "price": 1.5, "code": 7, "on": "2024-03-01T23:30:00-05:00"},
    "text": {"year": "2023", "price": "1.5", "who": NFD, "on": "2024-04-30"},
    "lists": {"year": [2019, 2030], "id": 2**60 + 1, "on": "soon"},
}


@pytest.fixture(scope="module")
def shelf(tmp_path_factory, tiny_model):
    site = Site(tmp_path_factory.mktemp("shelf") / "project", tiny_model)
    for number, name in enumerate(sorted(FILES)):
        site.write(name, f"A zebra, number {number}.")
    site.write("4 report.pdf", "No PDF.")
    rows = [{"_id": name, "text": f"A zebra: {name}.", "metadata": it} for name, it in ROWS.items()]
    site.write_rows("rows.jsonl", rows)
    site.update()
    return site


@pytest.fixture(scope="module")
def index(shelf):
    return Index(shelf.folder)


def search(index, **filters):
    return index.search("zebra", mode="keyword", k=100, **filters)


def found(index, **filters):
    return {hit.doc_id for hit in search(index, **filters)}


LEGAL = {"legal/b.txt", "legal/old/c.md", "x/legal/d.txt"}


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (None, FILES | ROWS.keys()),
        ([], set()),
        ("", set()),
        (["!legal/"], set()),
        ("legal/", LEGAL),
        ("/legal/", LEGAL - {"x/legal/d.txt"}),
        ("legal\\old", {"legal/old/c.md"}),
        (["*", "!legal/", "!*.jsonl"], FILES - LEGAL),
        ([" !LEGAL", "!rows.jsonl", "*", "*.md"], FILES - LEGAL),
        (["legal/", "!legal/*"], {"x/legal/d.txt"}),
        ("müller.txt", {f"{NFD}.TXT"}),
        ("[2024] report.txt", {"[2024] report.txt"}),
        ("\\[2024\\] report.txt", {"[2024] report.txt"}),
        ("[2024-01] memo.txt", {"[2024-01] memo.txt"}),
        ("[ab].txt", {"a.txt", "legal/b.txt"}),
        (["*report*", "![2024] report.txt"], set()),
        ("#1.txt", {"#1.txt"}),
        ([f"{number}/" for number in range(120)] + ["./a.txt"], {"a.txt"}),
    ],
)
def test_paths(index, paths, expected):
    assert found(index, paths=paths) == expected


@pytest.mark.parametrize(
    ("where", "typed", "expected"),
    [
        ({"year": 2024}, "year=2024", "whole float"),
        ({"year": 2023.0}, "year=2023.0", "text"),
        ({"year": [2023, 2030]}, "year=2023 year=2030", "text lists"),
        ({"year": {">=": 2020, "<": 2024}}, "year>=2020 year<2024", "text"),
        ({"year": 2024, "tags": "b", "ok": True}, "year=2024 tags=b ok=true", "whole"),
        ({"price": "1.50"}, "price=1.50", "float"),
        ({"code": 7}, "code=7", "float"),
        ({"code": "007"}, "code=007", "whole"),
        ({"id": 2**60}, f"id={2**60}", ""),
        ({"who": "Müller"}, "who=Müller", "text"),
        ({"on": date(2024, 3, 1)}, "on=2024-03-01", "whole float"),
        ({"on": {"<=": "2024-03"}}, "on<=2024-03", "whole float"),
        ({"on": {">": "2024-03-01", "<=": 2024}}, "on>2024-03-01 on<=2024", "text"),
        ({"on": {">=": "2024-03-02T04:00Z"}}, "on>=2024-03-02T04:00Z", "float text"),
    ],
)
def test_metadata(index, where, typed, expected):
    assert found(index, where=where) == set(expected.split())
    assert found(index, where=parse_where(typed.split())) == set(expected.split())


def test_a_scope_reads_brackets_in_the_same_way_for_unreadable_files(index):
    assert index.within(paths="4 report.*").snapshot().problems()
    assert not index.within(paths="[2024] report.*").snapshot().problems()


def test_a_filter_that_can_match_nothing_says_so(shelf, index, caplog):
    def notes(**filters):
        return " ".join(search(index, **filters).notes)

    assert notes(paths=["legal/"]) == notes(where={"year": 2024}) == ""
    assert notes(paths=["*", "!legl/"]) == "No file matches the path '!legl/'."
    assert "legl" in caplog.text
    assert "Add the path '*'" in notes(paths=["!legal/"])
    assert notes(paths=[]) == notes(where={"year": []}) == "No document passes the filters."
    result = shelf.run("search", "zebra", "--mode", "keyword", "--where", "yaer=2024")
    assert "No document has the metadata key 'yaer'." in result.stderr
    assert result.stdout == "No chunk matches.\n"


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({"where": {"year": {}}}, "needs keys among"),
        ({"where": {"year": {"gte": 1}}}, "needs keys among"),
        ({"where": {"year": {">": "soon"}}}, "has no order"),
        ({"where": {"year": [[1]]}}, "has a list"),
        ({"where": "year=2024"}, "is a mapping"),
        ({"paths": [None]}, "list of patterns"),
    ],
)
def test_a_filter_that_makes_no_sense_is_refused(index, filters, cause):
    with pytest.raises(UsageError, match=cause):
        search(index, **filters)
