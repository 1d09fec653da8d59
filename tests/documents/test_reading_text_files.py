"""Plain text, Markdown and JSONL, as people's editors save them."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from latechunk_assets.documents.decoding import decode, read_text
from latechunk_assets.documents.formats import jsonl
from latechunk_assets.documents.reading import FileReader, UnreadableFile
from latechunk_assets.documents.sections import split_sections


@pytest.fixture(scope="module")
def reader():
    with FileReader() as reader:
        yield reader


@pytest.fixture
def read(reader, tmp_path):
    def read(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(reader.read(path, name))

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_give_the_same_text(tmp_path, encoding, line_end):
    text = "A “naïve” résumé\ncosts 5 € – it’s cheap.\n"
    path = tmp_path / "note.txt"
    path.write_bytes(text.replace("\n", line_end).encode(encoding))
    assert read_text(path) == text


@pytest.mark.parametrize("text", ["café", "It’s", "5 €", "© 2020", "Déjà vu", "Größe", "Ñandú"])
def test_short_windows_text(text):
    assert decode(text.encode("cp1252")) == text


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
def test_valid_utf8_is_never_misread(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize("text", ["\x1b[31mred\x1b[0m", "~{<:Ky2;S{#,~}", "# coding: latin-1\né"])
def test_utf8_that_looks_like_something_else(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize("extension", ["txt", "md", "jsonl", "html", "pdf", "docx", "pptx", "epub"])
@pytest.mark.parametrize("content", [b"", b" \r\n\t"])
def test_an_empty_file_is_no_error(read, extension, content):
    assert read(f"empty.{extension}", content) == []


@pytest.mark.parametrize("content", [bytes(5_000), bytes(range(256)) * 4])
def test_binary_data_is_not_text(read, content):
    with pytest.raises(UnreadableFile, match="not text"):
        read("data.txt", content)


def test_markdown_keeps_its_text_and_finds_its_headings(read):
    text = (
        '---\ntitle: "Guide: part 1"\n# a comment\n---\n'
        "# The [*big*](https://example.org) `one`\n\n"
        "Setup\n-----\nInstall it.\n```\n# not a heading\n```\n> # nor this\n\n"
        "## Use\nRun it."
    )
    [document] = read("GUIDE.MD", text)
    assert (document.text, document.title) == (text, "Guide: part 1")
    assert [section.headings for section in split_sections(document)] == [
        (),
        ("The big one", "Setup"),
        ("The big one", "Use"),
    ]


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("# Report\n## Part\nText", "Report"),
        ("# One\nText\n# Two\nText", ""),
        ('+++\ntitle = "From TOML"\n+++\nText', "From TOML"),
        ("---\ntitle: [broken\n---\n# Report\nText", "Report"),
        ("---\ntitle: Untitled\n---\nText", ""),
    ],
)
def test_markdown_title(read, text, title):
    assert read("page.md", text)[0].title == title


def test_jsonl_rows(read):
    rows = [
        {"_id": "a", "title": "T", "text": " x\r\n\u2028y ", "metadata": {"year": 1}, "tag": "t"},
        {"id": 7, "title": None, "text": "seven", "score": float("nan")},
        {"_id": 8.0, "text": "eight"},
    ]
    content = "\r\n\r\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    documents = read("corpus.jsonl", content.encode("utf-16"))
    assert [(d.doc_id, d.line, d.title, d.text, d.metadata) for d in documents] == [
        ("a", 1, "T", " x\r\n\u2028y ", {"year": 1, "tag": "t"}),
        ("7", 3, "", "seven", {"score": None}),
        ("8", 5, "", "eight", {}),
    ]


def test_lone_surrogates_are_replaced_one_for_one(read):
    row = {"_id": "\ud800", "title": "\udfff", "text": "a\ud83db😀", "tags": [{"\ud800": "\ud800"}]}
    [document] = read("corpus.jsonl", json.dumps(row))
    assert (document.doc_id, document.title, document.text) == ("�", "�", "a�b😀")
    assert document.metadata == {"tags": [{"�": "�"}]}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('{"_id": "b", "text": "cut sho', "line 2: not valid JSON"),
        ("[1]", "line 2: not a JSON object"),
        ('{"text": "t"}', 'line 2: no "_id"'),
        ('{"_id": "b", "body": "t"}', 'line 2: no "text" among the fields _id, body'),
        ('{"_id": "b", "text": ["t"]}', 'line 2: "text" must be a string'),
        pytest.param("[" * 100_000, "nested too deeply", id="nesting"),
    ],
)
def test_a_bad_row_is_named(read, row, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read("corpus.jsonl", '{"_id": "a", "text": "fine"}\n' + row)


def read_rows(reader, tmp_path, content):
    (tmp_path / "rows.jsonl").write_bytes(content)
    omitted = []
    documents = list(reader.read(tmp_path / "rows.jsonl", "rows.jsonl", omitted.append))
    return {document.doc_id: document.text for document in documents}, omitted


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b'{"_id": "b", "text": "cut sho', "line 2: not valid JSON"),
        (b'{"_id": "b", "text": "caf\xe9"}', "line 2: not valid UTF-8 at column 26"),
        (b'{"_id": "b", "text": "t", "n": ' + b"9" * 5_000 + b"}", "line 2: "),
        (b"[" * 100_000, "line 2: nested too deeply"),
        (b'{"_id": "b", "text": "' + b"long " * 50_000 + b'"}', "line 2: 200,001 characters"),
    ],
    ids=["cut", "byte", "number", "nesting", "length"],
)
def test_a_bad_row_costs_only_itself(reader, tmp_path, monkeypatch, row, cause):
    monkeypatch.setattr(jsonl, "MAX_TEXT_LENGTH", 200_000)
    content = b'{"_id": "a", "text": "\xc3\xa9"}\n' + row + b'\n{"_id": "c", "text": "last"}'
    texts, [omitted] = read_rows(reader, tmp_path, content)
    assert texts == {"a": "é", "c": "last"}
    assert omitted.startswith(cause)


def test_many_bad_rows_are_counted_and_nothing_else_is_unreadable(reader, tmp_path):
    _, omitted = read_rows(reader, tmp_path, b"x\n" * 130 + b'{"_id": "a", "text": "fine"}')
    assert omitted[100:] == ["30 more parts cannot be read"]
    with pytest.raises(UnreadableFile, match=r"line 1: not valid JSON.*\(and 129 more\)"):
        read_rows(reader, tmp_path, b"x\n" * 130)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_jsonl_is_unicode_whatever_it_begins_with(reader, tmp_path, encoding):
    rows = [{"_id": "a", "text": "x" * 4_100_000}, {"_id": "b", "text": "Größe 日本"}]
    content = "\n".join(json.dumps(row, ensure_ascii=False) for row in rows * 2).encode(encoding)
    texts, [omitted] = read_rows(reader, tmp_path, content[:-3])
    assert texts["b"] == "Größe 日本"
    assert omitted.startswith("line 4: ")
