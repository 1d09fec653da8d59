"""Labelled questions: a BEIR folder, or a CSV of question, document and quote."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from latechunk_assets.documents.label_files import is_queries_file, label_files
from latechunk_assets.errors import UsageError
from latechunk_assets.evaluation.quotes import QuoteFinder
from latechunk_assets.evaluation.rows import Row, read_queries, read_rows

__all__ = ["Labels", "Span", "label_files", "load_labels", "read_queries"]

ReadTexts = Callable[[Collection[str]], Mapping[str, str]]

QUOTES_HEADER = ("question", "document", "quote")
QRELS_HEADER = ("query-id", "corpus-id", "score")
SPANS_HEADER = ("query-id", "corpus-id", "start", "end")
HOW_TO_LABEL = (
    "save a CSV file with the columns question, document and quote (a few words of the answer), "
    "or a folder of queries.jsonl with qrels/test.tsv or spans.tsv"
)


@dataclass(frozen=True, slots=True)
class Span:
    doc_id: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Labels:
    """By query id: the question, its relevant documents with their grades, and its answers."""

    queries: Mapping[str, str]
    documents: Mapping[str, Mapping[str, int]]
    spans: Mapping[str, Sequence[Span]]
    problems: Sequence[str]


def load_labels(path: Path, doc_ids: Collection[str], read_texts: ReadTexts) -> Labels:
    """Read the labels at `path`. A faulty row becomes a problem, and the others are kept."""
    files = label_files(path)
    if not files:
        raise UsageError(f"No labels at {path}; {HOW_TO_LABEL}")
    collector = _Collector(_DocumentNames(doc_ids), read_texts)
    if is_queries_file(files[0]):
        collector.queries = read_queries(files[0])
        for file in files[1:]:
            if file.name.casefold() == "spans.tsv":
                collector.add_spans(file)
            else:
                collector.add_qrels(file)
    else:
        for file in files:
            collector.add_quotes(file)

    labels = collector.labels()
    if not labels.queries:
        cause = f" ({labels.problems[0]})" if labels.problems else ""
        raise UsageError(f"No usable label in {path}{cause}; {HOW_TO_LABEL}")
    return labels


class _BadRowError(Exception):
    """The row cannot be used. The message gives the cause, then the fix."""


class _DocumentNames:
    """Turns a document's name, as someone typed it, into its id."""

    def __init__(self, doc_ids: Collection[str]) -> None:
        self._doc_ids = frozenset(doc_ids)

    def matches(self, name: str) -> Sequence[str]:
        return [name] if name in self._doc_ids else self._by_loose_name.get(self._loose(name), [])

    def resolve(self, name: str) -> str:
        if not name:
            raise _BadRowError("the document is empty; name it on every row")
        match self.matches(name):
            case [doc_id]:
                return doc_id
            case [first, second, *_]:
                raise _BadRowError(f"{name!r} may be {first!r} or {second!r}; give the whole path")
        raise _BadRowError(
            f"the document {name!r} is not indexed; give its path within the source, or its _id"
        )

    @cached_property
    def _by_loose_name(self) -> Mapping[str, Sequence[str]]:
        names = defaultdict(list)
        for doc_id in sorted(self._doc_ids):
            path = self._loose(doc_id)
            for name in {path, path.rpartition("/")[2]}:
                names[name].append(doc_id)
        return names

    @staticmethod
    def _loose(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold().replace("\\", "/").removeprefix("./")


class _Collector:
    """Checks rows against the index, and gathers their labels and their problems."""

    def __init__(self, names: _DocumentNames, read_texts: ReadTexts) -> None:
        self.queries: dict[str, str] = {}
        self._names = names
        self._read_texts = read_texts
        self._grades: dict[str, dict[str, int]] = defaultdict(dict)
        self._spans: dict[str, list[Span]] = defaultdict(list)
        self._ids_by_question: dict[str, str] = {}
        self._problems: list[str] = []

    def add_qrels(self, file: Path) -> None:
        rows = self._rows(file, QRELS_HEADER)

        def add(row: Row) -> None:
            query_id, grade = self._query_id(row), _whole_number(row, "score")
            if grade > 0:
                self._grades[query_id][self._names.resolve(row.cells["document"])] = grade

        self._add_each(rows, add)

    def add_spans(self, file: Path) -> None:
        rows = self._rows(file, SPANS_HEADER)
        texts = self._texts(rows)

        def add(row: Row) -> None:
            query_id, doc_id = self._query_id(row), self._names.resolve(row.cells["document"])
            start, end = _whole_number(row, "start"), _whole_number(row, "end")
            text = texts.get(doc_id, "")
            if not 0 <= start < end <= len(text) or text[start:end].isspace():
                raise _BadRowError(
                    f"{start} to {end} is not a stretch of text in {doc_id!r}, which has "
                    f"{len(text)} characters; count characters from 0"
                )
            self._add_answers(query_id, doc_id, [(start, end)])

        self._add_each(rows, add)

    def add_quotes(self, file: Path) -> None:
        rows = self._rows(file, QUOTES_HEADER)
        texts = self._texts(row for row in rows if row.cells["quote"])
        finder = cache(lambda doc_id: QuoteFinder(texts.get(doc_id, "")))

        def add(row: Row) -> None:
            question, quote = " ".join(row.cells["query"].split()), row.cells["quote"]
            if not question:
                raise _BadRowError("the question is empty; repeat it on each of its rows")
            query_id = self._ids_by_question.setdefault(
                question.casefold(), f"q{len(self.queries) + 1}"
            )
            self.queries.setdefault(query_id, question)
            doc_id = self._names.resolve(row.cells["document"])
            places = finder(doc_id).find(quote) if quote else []
            if quote and not places:
                raise _BadRowError(f"the quote is not in {doc_id!r}; copy it from the document")
            if len(places) > 1:
                self._problems.append(
                    f"{row.place}: the quote is in {doc_id!r} {len(places)} times, and each "
                    "counts as an answer; lengthen it to choose one"
                )
            self._add_answers(query_id, doc_id, places)

        self._add_each(rows, add)

    def labels(self) -> Labels:
        queries = {id_: text for id_, text in self.queries.items() if id_ in self._grades}
        return Labels(
            queries=queries,
            documents={id_: self._grades[id_] for id_ in queries},
            spans={id_: list(dict.fromkeys(spans)) for id_, spans in self._spans.items()},
            problems=self._problems,
        )

    def _rows(self, file: Path, header: Sequence[str]) -> list[Row]:
        # BEIR's columns have a fixed order, and many tools write them without a header.
        rows = list(read_rows(file, header, header_optional=header != QUOTES_HEADER))
        if not rows:
            self._problems.append(f"{file.name}: it has no rows; fill it or remove it")
        return rows

    def _add_each(self, rows: Iterable[Row], add: Callable[[Row], None]) -> None:
        for row in rows:
            try:
                if row.overflows:
                    raise _BadRowError(
                        'too many cells; put "..." around one that holds a separator'
                    )
                add(row)
            except _BadRowError as error:
                self._problems.append(f"{row.place}: {error}")

    def _add_answers(self, query_id: str, doc_id: str, places: Iterable[tuple[int, int]]) -> None:
        self._grades[query_id].setdefault(doc_id, 1)
        for start, end in places:
            self._spans[query_id].append(Span(doc_id, start, end))

    def _query_id(self, row: Row) -> str:
        query_id = row.cells["query"]
        if query_id not in self.queries:
            raise _BadRowError(f"no query has the id {query_id!r}; add it to queries.jsonl")
        return query_id

    def _texts(self, rows: Iterable[Row]) -> Mapping[str, str]:
        doc_ids = {doc_id for row in rows for doc_id in self._names.matches(row.cells["document"])}
        return self._read_texts(sorted(doc_ids)) if doc_ids else {}


def _whole_number(row: Row, column: str) -> int:
    cell = row.cells[column]
    # Data frames write 12 as 12.0. Three zeros could be a thousands group, so they are refused.
    if match := re.fullmatch(r"([+-]?\d{1,18})(?:[.,]0{0,2})?", cell):
        return int(match[1])
    raise _BadRowError(f"the {column} is {cell!r}; give a whole number, in digits only")
