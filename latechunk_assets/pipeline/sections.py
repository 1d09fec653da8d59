"""The rows of `sections`: the stretches of text under each heading."""

from collections.abc import Collection, Iterator
from dataclasses import asdict

from latechunk_assets.documents.sections import split_sections
from latechunk_assets.store.document_rows import document_from
from latechunk_assets.store.records import RawReceipt
from latechunk_assets.store.state import State
from latechunk_assets.store.tables import Row, read_rows


def section_rows(state: State, raw: RawReceipt, doc_ids: Collection[str]) -> Iterator[Row]:
    for row in read_rows(state, raw.table, doc_id=doc_ids):
        for number, section in enumerate(split_sections(document_from(row))):
            yield asdict(section) | {"doc_id": row["doc_id"], "section": number}
