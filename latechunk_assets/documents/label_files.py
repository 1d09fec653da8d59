"""Finds the files that hold labels: an evaluation reads them, and a source leaves them out."""

import re
from collections.abc import Iterable
from pathlib import Path

HEADER_SEARCH_LINES = 20
_SYNONYMS = {
    "query": {"query", "queries", "queryid", "qid", "question", "questions"},
    "document": {"document", "documents", "documentid", "doc", "docid", "corpusid", "file"},
    "quote": {"quote", "quotes", "quotation"},
    "page": {"page", "pages", "pageno", "pagenumber", "slide"},
    "score": {"score", "relevance", "rel"},
}
_COLUMN_OF = {name: column for column, names in _SYNONYMS.items() for name in names}


def label_files(path: Path) -> list[Path]:
    """The files of the labels at a path, with queries.jsonl first if it is one of them."""
    if path.is_file():
        return _beir_files(path.parent) if is_queries_file(path) else [path]
    return _beir_files(path) or [
        file
        for name, file in _entries(path).items()
        # Office programs leave hidden lock files beside an open sheet.
        if name.endswith(".csv") and not name.startswith((".", "~$")) and file.is_file()
    ]


def is_queries_file(path: Path) -> bool:
    return path.name.casefold() == "queries.jsonl"


def label_column(name: str) -> str:
    """Our name for a column, however its header spells it."""
    letters = re.sub(r"[\W_]", "", name.casefold())
    return _COLUMN_OF.get(letters, letters)


def is_label_header(cells: Iterable[str]) -> bool:
    """With other columns and no quotes, questions and documents may be a table of answers."""
    columns = set(map(label_column, filter(None, cells)))
    return {"query", "document"} <= columns and ("quote" in columns or columns <= _SYNONYMS.keys())


def _beir_files(folder: Path) -> list[Path]:
    entries = _entries(folder)
    qrels = _entries(entries["qrels"]).get("test.tsv") if "qrels" in entries else None
    judgements = [file for file in (qrels, entries.get("spans.tsv")) if file]
    return (
        [entries["queries.jsonl"], *judgements] if judgements and "queries.jsonl" in entries else []
    )


def _entries(folder: Path) -> dict[str, Path]:
    return {entry.name.casefold(): entry for entry in sorted(folder.glob("*"))}
