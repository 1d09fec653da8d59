"""The rows of `token_spans`: the chunks, each a span of characters and a span of tokens."""

from collections.abc import Collection, Iterator

from latechunk_assets.chunking.chunkers import chunk_text
from latechunk_assets.chunking.tokens import Tokenizer
from latechunk_assets.documents.document import Section
from latechunk_assets.progress import progress
from latechunk_assets.project import Project
from latechunk_assets.store.document_rows import chunk_rows, document_from
from latechunk_assets.store.records import RawReceipt, Receipt
from latechunk_assets.store.tables import Row, RowsByDocument, read_rows


def span_rows(
    project: Project,
    tokenizer: Tokenizer,
    shard: str,
    raw: RawReceipt,
    sections: Receipt,
    doc_ids: Collection[str],
) -> Iterator[Row]:
    stored = RowsByDocument(project.state, sections.table, doc_ids)
    with progress(f"Chunking {shard}", len(doc_ids), "documents") as bar:
        for row in read_rows(project.state, raw.table, doc_id=doc_ids):
            own = [
                Section(it["start"], it["end"], tuple(it["headings"]))
                for it in stored[row["doc_id"]]
            ]
            document, chunker = document_from(row), project.recipe.chunker
            chunks = chunk_text(document.text, own, tokenizer, chunker, document.tables)
            yield from chunk_rows(document, chunks)
            bar.update()
