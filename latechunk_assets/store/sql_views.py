"""The DuckDB catalog: views over one generation's Parquet files, so it locks nobody out."""

from importlib import resources

import duckdb
import pyarrow as pa
from pyarrow.dataset import dataset

from latechunk_assets.errors import UsageError
from latechunk_assets.store import history, tables
from latechunk_assets.store.generations import Generations
from latechunk_assets.store.records import STAGES, Generation
from latechunk_assets.store.state import State


def open_catalog(state: State, generation: Generation) -> duckdb.DuckDBPyConnection:
    """A connection that can read this generation's files, and no other file."""
    shards = generation.shards.values()
    names: dict[str, list[str]] = {
        stage: [getattr(shard, stage).table for shard in shards] for stage in STAGES
    }
    names["files"] = [shard.raw_documents.files_table for shard in shards]

    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    for view, each in names.items():
        # Arrow reads the files, so DuckDB needs no extension for S3 and sees no credentials.
        files = [f"{state.place.arrow_root}/{name}" for name in each]
        stored = dataset(files, _SCHEMAS[view], filesystem=state.place.arrow)
        connection.register(f"stored_{view}", stored)
    generations = [_describe(each, generation) for each in Generations(state).all()]
    problems = [problem.model_dump() for problem in generation.problems]
    connection.register("generations", pa.Table.from_pylist(generations))
    connection.register("problems", pa.Table.from_pylist(problems, _PROBLEMS))
    connection.register("evaluations", history.read_history(state))
    connection.execute(resources.files(__package__).joinpath("sql_views.sql").read_text())

    connection.execute("SET temp_directory = ''")
    connection.execute("SET enable_external_access = false")
    connection.execute("SET lock_configuration = true")
    return connection


def select(catalog: duckdb.DuckDBPyConnection, sql: str, *parameters: object) -> pa.Table:
    """Run one query that changes nothing."""
    try:
        kinds = [statement.type for statement in catalog.extract_statements(sql)]
        if kinds != [duckdb.StatementType.SELECT]:
            raise UsageError("The catalog is read-only. Give it one SELECT statement.")
        return catalog.sql(sql, params=parameters or None).to_arrow_table()
    except duckdb.Error as error:
        cause = " ".join(str(error).partition("\n\n")[0].split())
        raise UsageError(f"{cause.rstrip('.')}. SHOW TABLES lists what you can query.") from None


_SCHEMAS = {
    "files": tables.FILES,
    "raw_documents": tables.DOCUMENTS,
    "sections": tables.SECTIONS,
    "token_spans": tables.CHUNKS,
    "late_chunked_vectors": tables.EMBEDDINGS,
}
_PROBLEMS = pa.schema(
    {"path": pa.string(), "cause": pa.string(), "stale": pa.bool_(), "partial": pa.bool_()}
)


def _describe(generation: Generation, live: Generation) -> tables.Row:
    recipe = generation.recipe
    return {
        "generation": generation.number,
        "live": generation.number == live.number,
        "created_at": generation.created_at.replace(tzinfo=None),
        "run_id": generation.run_id,
        "restored_from": generation.restored_from,
        "documents": generation.documents,
        "chunks": generation.chunks,
        "model": recipe.model.name,
        "revision": recipe.model.revision,
        "method": recipe.embedding.method,
        "strategy": recipe.chunker.strategy,
        "max_tokens": recipe.chunker.max_tokens,
        "settings": recipe.model_dump_json(),
        "vector_table": generation.vectors.table,
        "vector_tag": generation.vectors.tag,
    }
