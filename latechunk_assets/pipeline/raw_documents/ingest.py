"""The first stage: a shard's files become rows of documents. Unchanged files are not opened."""

import tempfile
from itertools import chain

from latechunk_assets.documents.reading import (
    FileReader,
)
from latechunk_assets.errors import LatechunkError
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.pipeline.raw_documents.scan import Scan, may_pass, next_try
from latechunk_assets.pipeline.raw_documents.sources import ShardSource
from latechunk_assets.project import Project
from latechunk_assets.store import tables
from latechunk_assets.store.records import RawReceipt, now
from latechunk_assets.store.state import State
from latechunk_assets.store.tables import Row


def ingest(project: Project, source: ShardSource, run_id: str) -> RawReceipt:
    state, previous = project.state, project.receipts.raw(source.shard)
    if previous and source.is_read_in(previous):
        return previous
    earlier = [previous] if previous else _of_other_shard_counts(project)
    known = {path: row for it in earlier for path, row in known_files(state, it).items()}
    scan = Scan(source, known, trust_known=previous is not None)
    with FileReader() as reader, tempfile.TemporaryFile() as fresh:
        # A file can fail after some of its rows, so they wait here until its fate is known.
        tables.write_parquet(
            fresh, tables.DOCUMENTS, tables.batched(scan.read(reader), tables.DOCUMENTS)
        )
        if previous and not scan.parsed and scan.kept == known.keys():
            table = previous.table
        else:
            ids = tables.scan_parquet(fresh, ["doc_id"], path=scan.parsed)
            parsed_ids = {doc_id for batch in ids for doc_id in batch["doc_id"].to_pylist()}
            kept = (
                batch
                for it in earlier
                for batch in tables.scan(
                    state, it.table, doc_id=scan.kept_ids(state, it, parsed_ids)
                )
            )
            parsed = tables.scan_parquet(fresh, path=scan.parsed)
            table = tables.save_table(state, tables.DOCUMENTS, chain(kept, parsed))

    documents = list(tables.read_rows(state, table, ["doc_id", "version", "path", "line"]))
    _refuse_duplicates(documents)
    files = [scan.files[path] for path in sorted(scan.files)]
    receipt = RawReceipt(
        table=table,
        rows=len(documents),
        documents=fingerprint(sorted(row["version"] for row in documents)),
        inputs=source.inputs,
        run_id=run_id,
        files_table=tables.save_table(state, tables.FILES, tables.batched(files, tables.FILES)),
        files=fingerprint([(row["path"], row["sha256"]) for row in files]),
        problems=scan.problems({row["path"] for row in documents}),
        retry_at=min(filter(None, map(next_try, files)), default=None),
    )
    project.receipts.save("raw_documents", source.shard, receipt)
    return receipt


def known_files(state: State, receipt: RawReceipt | None) -> dict[str, Row]:
    rows = tables.read_rows(state, receipt.files_table) if receipt else ()
    return {row["path"]: row for row in rows}


def retry_unopened_files(project: Project) -> None:
    """Make the files that the system could not open due for another try at once."""
    for shard in project.shards:
        raw = project.receipts.raw(shard)
        if raw and any(may_pass(problem.cause) for problem in raw.problems):
            due = raw.model_copy(update={"retry_at": now()})
            project.receipts.save("raw_documents", shard, due)


def _of_other_shard_counts(project: Project) -> list[RawReceipt]:
    """Where a new shard finds the text of files that cannot be read just now."""
    live = project.generations.live_if_whole()
    return [shard.raw_documents for shard in live.shards.values()] if live else []


def _refuse_duplicates(documents: list[Row]) -> None:
    """Equal ids fall into one shard, so no shard needs to see the others."""
    places: dict[str, str] = {}
    for row in documents:
        place = row["path"] + (f" line {row['line']}" if row["line"] else "")
        if row["doc_id"] in places:
            raise LatechunkError(
                f"The id {row['doc_id']!r} is used twice: in {places[row['doc_id']]} "
                f"and in {place}. Give one of them another id."
            )
        places[row["doc_id"]] = place
