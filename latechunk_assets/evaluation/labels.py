"""Labelled questions: a BEIR folder, or a CSV of question, document and quote or page."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from latechunk_assets.documents.document import Document
from latechunk_assets.documents.label_files import is_queries_file, label_files
from latechunk_assets.documents.sections import page_at
from latechunk_assets.errors import UsageError
from latechunk_assets.evaluation.quotes import QuoteFinder
from latechunk_assets.evaluation.rows import Row, read_queries, read_rows

__all__ = ["Labels", "Span", "label_files", "load_labels", "read_queries"]

ReadDocuments = Callable[[Collection[str]], Mapping[str, Document]]

CSV_HEADER = ("question", "document")
ANSWER_COLUMNS = ("quote", "page")
QRELS_HEADER = ("query-id", "corpus-id", "score")
SPANS_HEADER = ("query-id", "corpus-id", "start", "end")
MODEL_LABELLED = "model-labelled"
HOW_TO_LABEL = (
    "save a CSV file with the columns question, document and quote (a few words of the answer) "
    "or page, or a folder of queries.jsonl with qrels/test.tsv or spans.tsv"
)


@dataclass(frozen=True, slots=True)
class Span:
    doc_id: str
    start: int
    end: int
    page: int | None = None
    """Set when all that is known is that the answer is somewhere on this page."""


@dataclass(frozen=True, slots=True)
class Labels:
    """By query id: the question, its relevant documents with their grades, and its answers."""

    queries: Mapping[str, str]
    documents: Mapping[str, Mapping[str, int]]
    spans: Mapping[str, Sequence[Span]]
    problems: Sequence[str]
    model_labelled: int = 0
    """How many of the questions a language model wrote, and nobody has marked as checked."""


def load_labels(path: Path, doc_ids: Collection[str], read_documents: ReadDocuments) -> Labels:
    """Read the labels at `path`. A faulty row becomes a problem, and the others are kept."""
    files = label_files(path)
    if not files:
        raise UsageError(f"No labels at {path}; {HOW_TO_LABEL}")
    collector = _Collector(_DocumentNames(doc_ids), read_documents)
    if is_queries_file(files[0]):
        collector.queries = read_queries(files[0])
        for file in files[1:]:
            if file.name.casefold() == "spans.tsv":
                collector.add_spans(file)
            else:
                collector.add_qrels(file)
    else:
        for file in files:
            collector.add_questions(file)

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

    def __init__(self, names: _DocumentNames, read_documents: ReadDocuments) -> None:
        self.queries: dict[str, str] = {}
        self._names = names
        self._read_documents = read_documents
        self._grades: dict[str, dict[str, int]] = defaultdict(dict)
        self._spans: dict[str, list[Span]] = defaultdict(list)
        self._ids_by_question: dict[str, str] = {}
        self._model_labelled: set[str] = set()
        self._problems: list[str] = []

    def add_qrels(self, file: Path) -> None:
        rows = self._beir_rows(file, QRELS_HEADER)

        def add(row: Row) -> None:
            query_id, grade = self._query_id(row), _whole_number(row, "score")
            if grade > 0:
                self._grades[query_id][self._names.resolve(row.cells["document"])] = grade

        self._add_each(rows, add)

    def add_spans(self, file: Path) -> None:
        rows = self._beir_rows(file, SPANS_HEADER)
        documents = self._documents(rows)

        def add(row: Row) -> None:
            query_id, doc_id = self._query_id(row), self._names.resolve(row.cells["document"])
            start, end = _whole_number(row, "start"), _whole_number(row, "end")
            text = documents[doc_id].text
            if not 0 <= start < end <= len(text) or text[start:end].isspace():
                raise _BadRowError(
                    f"{start} to {end} is not a stretch of text in {doc_id!r}, which has "
                    f"{len(text)} characters; count characters from 0"
                )
            self._add_answers(query_id, doc_id, [Span(doc_id, start, end)])

        self._add_each(rows, add)

    def add_questions(self, file: Path) -> None:
        rows = self._filled(file, read_rows(file, CSV_HEADER, any_of=ANSWER_COLUMNS))
        documents = self._documents(row for row in rows if any(map(row.cells.get, ANSWER_COLUMNS)))
        finder = cache(lambda doc_id: QuoteFinder(documents[doc_id].text))

        def add(row: Row) -> None:
            question = " ".join(row.cells["query"].split())
            if not question:
                raise _BadRowError("the question is empty; repeat it on each of its rows")
            query_id = self._ids_by_question.setdefault(
                question.casefold(), f"q{len(self.queries) + 1}"
            )
            self.queries.setdefault(query_id, question)
            doc_id = self._names.resolve(row.cells["document"])
            spans = []
            if row.cells["quote"]:
                spans = self._quoted(row, documents[doc_id], finder(doc_id))
            elif row.cells["page"]:
                spans = [self._page(row, documents[doc_id])]
            self._add_answers(query_id, doc_id, spans)
            if row.cells["origin"].casefold().startswith(MODEL_LABELLED):
                self._model_labelled.add(query_id)

        self._add_each(rows, add)

    def labels(self) -> Labels:
        queries = {id_: text for id_, text in self.queries.items() if id_ in self._grades}
        return Labels(
            queries=queries,
            documents={id_: self._grades[id_] for id_ in queries},
            spans={id_: list(dict.fromkeys(spans)) for id_, spans in self._spans.items()},
            problems=self._problems,
            model_labelled=len(self._model_labelled),
        )

    def _quoted(self, row: Row, document: Document, finder: QuoteFinder) -> list[Span]:
        doc_id, places = document.doc_id, finder.find(row.cells["quote"])
        if not places:
            raise _BadRowError(f"the quote is not in {doc_id!r}; copy it from the document")
        # A page only chooses among repeats, since people also give the number printed on it.
        on_page = [it for it in places if str(page_at(document, it[0])) == row.cells["page"]]
        places = on_page or places
        if len(places) > 1:
            self._problems.append(
                f"{row.place}: the quote is in {doc_id!r} {len(places)} times, and each "
                "counts as an answer; lengthen it to choose one"
            )
        return [Span(doc_id, start, end) for start, end in places]

    def _page(self, row: Row, document: Document) -> Span:
        doc_id, page = document.doc_id, _whole_number(row, "page")
        if not document.page_starts:
            raise _BadRowError(f"{doc_id!r} has no pages; give a quote instead")
        if not 1 <= page <= len(document.page_starts):
            raise _BadRowError(
                f"{doc_id!r} has no page {page}; count its pages from 1 to "
                f"{len(document.page_starts)}, whatever is printed on them"
            )
        start, end = [*document.page_starts, len(document.text)][page - 1 : page + 1]
        if not document.text[start:end].strip():
            self._problems.append(
                f"{row.place}: no text was read from page {page} of {doc_id!r}, "
                "so no search can find this answer"
            )
        return Span(doc_id, start, end, page)

    def _beir_rows(self, file: Path, header: Sequence[str]) -> list[Row]:
        # BEIR's columns have a fixed order, and many tools write them without a header.
        return self._filled(file, read_rows(file, header, header_optional=True))

    def _filled(self, file: Path, rows: Iterable[Row]) -> list[Row]:
        if not (filled := list(rows)):
            self._problems.append(f"{file.name}: it has no rows; fill it or remove it")
        return filled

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

    def _add_answers(self, query_id: str, doc_id: str, spans: Sequence[Span]) -> None:
        self._grades[query_id].setdefault(doc_id, 1)
        if spans:
            self._spans[query_id] += spans

    def _query_id(self, row: Row) -> str:
        query_id = row.cells["query"]
        if query_id not in self.queries:
            raise _BadRowError(f"no query has the id {query_id!r}; add it to queries.jsonl")
        return query_id

    def _documents(self, rows: Iterable[Row]) -> Mapping[str, Document]:
        doc_ids = {doc_id for row in rows for doc_id in self._names.matches(row.cells["document"])}
        return self._read_documents(sorted(doc_ids)) if doc_ids else {}


def _whole_number(row: Row, column: str) -> int:
    cell = row.cells[column]
    # Data frames write 12 as 12.0. Three zeros could be a thousands group, so they are refused.
    if match := re.fullmatch(r"([+-]?\d{1,18})(?:[.,]0{0,2})?", cell):
        return int(match[1])
    raise _BadRowError(f"the {column} is {cell!r}; give a whole number, in digits only")
