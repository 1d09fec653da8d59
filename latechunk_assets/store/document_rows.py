"""Documents and chunks, to and from the rows of their tables."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, fields

import pyarrow as pa

from latechunk_assets.chunking.chunkers import Chunk, chunk_text
from latechunk_assets.chunking.tokens import Tokenizer
from latechunk_assets.config import ChunkerSettings
from latechunk_assets.documents.document import Document, Heading, Table
from latechunk_assets.documents.sections import page_at, split_sections
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.store.records import Generation, Receipt
from latechunk_assets.store.state import State, for_each
from latechunk_assets.store.tables import DOCUMENTS, Row, RowsByDocument, read_rows, scan

CHUNK_ID_DIGITS = 20
_OPTIONAL = ("headings", "table_header")
_CHUNK_FIELDS = [field.name for field in fields(Chunk) if field.name not in _OPTIONAL]


@dataclass(frozen=True, slots=True)
class ChunkedDocument:
    document: Document
    path: str
    chunk_rows: Sequence[Row]

    @property
    def chunks(self) -> list[Chunk]:
        return [
            Chunk(
                **{name: row[name] for name in _CHUNK_FIELDS},
                headings=tuple(row["headings"]),
                table_header=row["table_header"] or "",
            )
            for row in self.chunk_rows
        ]


def document_row(document: Document, path: str) -> Row:
    """Its `version` changes with anything that the index holds of it."""
    content = {
        "doc_id": document.doc_id,
        "path": path,
        "title": document.title,
        "text": document.text,
        "headings": [asdict(heading) for heading in document.headings],
        "page_starts": document.page_starts,
        "tables": [asdict(table) for table in document.tables],
        "metadata": json.dumps(document.metadata, ensure_ascii=False, default=str),
    }
    return content | {
        "version": fingerprint(content),
        "content": content_name(document),
        "line": document.line,
    }


def content_name(document: Document) -> str:
    """The same for each copy of a document, wherever it lies."""
    return fingerprint(document.title, document.text)


def document_from(row: Row) -> Document:
    headings = tuple(Heading(**heading) for heading in row["headings"])
    tables = tuple(Table(**table) for table in row["tables"] or ())
    pages = tuple(row["page_starts"])
    return Document(row["doc_id"], row["text"], row["title"], headings, pages, tables=tables)


def chunk_rows(document: Document, chunks: Sequence[Chunk]) -> Iterator[Row]:
    """A chunk keeps its id for as long as its text stays in its document."""
    seen: Counter[str] = Counter()
    for position, chunk in enumerate(chunks):
        text = document.text[chunk.start : chunk.end]
        seen[text] += 1
        yield {name: getattr(chunk, name) for name in (*_CHUNK_FIELDS, *_OPTIONAL)} | {
            "doc_id": document.doc_id,
            "chunk_id": fingerprint(document.doc_id, text, seen[text])[:CHUNK_ID_DIGITS],
            "position": position,
            "page": page_at(document, chunk.start),
            "page_end": page_at(document, chunk.end - 1),
        }


def chunk_document(
    document: Document, path: str, tokenizer: Tokenizer, settings: ChunkerSettings
) -> ChunkedDocument:
    """Chunk a document as the stages would, without storing anything."""
    sections = split_sections(document)
    chunks = chunk_text(document.text, sections, tokenizer, settings, document.tables)
    return ChunkedDocument(document, path, list(chunk_rows(document, chunks)))


def versions(state: State, raw: Receipt) -> dict[str, str]:
    """The version of each of a shard's documents, by id."""
    rows = read_rows(state, raw.table, ["doc_id", "version"])
    return {row["doc_id"]: row["version"] for row in rows}


def generation_versions(state: State, generation: Generation) -> dict[str, str]:
    shards = (versions(state, shard.raw_documents) for shard in generation.shards.values())
    return {doc_id: version for shard in shards for doc_id, version in shard.items()}


def document_columns(state: State, generation: Generation, columns: Sequence[str]) -> pa.Table:
    """Some columns of all of a generation's documents."""
    names = [shard.raw_documents.table for shard in generation.shards.values()]
    shards = for_each(lambda name: list(scan(state, name, columns)), names)
    schema = pa.schema(map(DOCUMENTS.field, columns))
    return pa.Table.from_batches([batch for own in shards for batch in own], schema)


def chunked_documents(
    state: State, raw: Receipt, spans: Receipt, doc_ids: Collection[str]
) -> Iterator[ChunkedDocument]:
    chunks = RowsByDocument(state, spans.table, doc_ids)
    for row in read_rows(state, raw.table, doc_id=doc_ids):
        yield ChunkedDocument(document_from(row), row["path"], chunks[row["doc_id"]])


def generation_documents(
    state: State, generation: Generation, doc_ids: Collection[str]
) -> Iterator[ChunkedDocument]:
    for shard in generation.shards.values():
        yield from chunked_documents(state, shard.raw_documents, shard.token_spans, doc_ids)
