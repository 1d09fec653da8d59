"""Markdown's tables and front matter."""

import pytest

from latechunk_assets.documents.formats import markdown


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "a.md").write_text(text, encoding="utf-8")
        return markdown.read(tmp_path / "a.md", "id")

    return read


def test_tables_are_found_where_they_are_written(read):
    piped = "| Item  | 2024 |\n|---|--:|\n| A \\| B | 7 |"
    tagged = "<table>\n<tr><th>Quay<th>Tonnes\n\n<tr><td>East<td>12\n</table>"
    text = f"# 10<sup>6</sup> dues\n\n*In euros*\n\n{piped}\n\n```\n{piped}\n```\n\n{tagged}"
    assert [(text[it.start : it.end], it.header) for it in read(text).tables] == [
        (piped, "10^6 dues\nIn euros\n| Item | 2024 |"),
        (tagged, "Quay | Tonnes"),
    ]


def test_front_matter_is_metadata_as_it_was_written(read):
    fields = (
        "title: 1984 plans\nyear: 2024\nversion: 1.10\ncountry: NO\nday: 2024-03-01\ntags: [a, b]"
    )
    document = read(f"---\n{fields}\n---\nText")
    assert document.title == "1984 plans"
    assert document.metadata == {
        "year": 2024,
        "version": "1.10",
        "country": "NO",
        "day": "2024-03-01",
        "tags": ["a", "b"],
    }
    assert read("+++\nday = 2024-03-01\n+++\nText").metadata == {"day": "2024-03-01"}


def test_broken_front_matter_is_reported_and_the_text_is_read(read):
    document = read("---\nyear: 2024\ntitle: Guide: part 1\n---\nText")
    assert document.text.endswith("Text")
    assert "line 3" in document.omissions[0]
