import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import services
from other_stores import Postgres, Qdrant, http_server
from qdrant_client import QdrantClient, models
from support import prose

from latechunk_assets.arrays import unit_length
from latechunk_assets.export import pgvector, qdrant, sync
from latechunk_assets.export.chunks import LATER_COLUMNS
from latechunk_assets.export.stores import is_folder
from latechunk_assets.retrieval.searcher import Searcher

MANUAL = Path(__file__).parents[2] / "docs/export.md"
SECRET = "hunter2secret"
needs_postgres = pytest.mark.programs
over_plain_http = pytest.mark.filterwarnings("ignore:Api key is used with an insecure connection")


@pytest.fixture(scope="module")
def postgres_url():
    with services.postgres() as url:
        yield url


@pytest.fixture(params=["qdrant", pytest.param("pgvector", marks=needs_postgres)])
def store(request, tmp_path):
    if request.param == "qdrant":
        return Qdrant(tmp_path / "qdrant")
    return Postgres(request.getfixturevalue("postgres_url"))


@pytest.fixture
def indexed(site, monkeypatch):
    monkeypatch.setattr(sync, "ROWS_IN_A_REQUEST", 4)
    monkeypatch.setattr("latechunk_assets.export.qdrant.ENTRIES_AT_ONCE", 7)
    monkeypatch.setattr(pgvector, "ENTRIES_AT_ONCE", 7)
    monkeypatch.delenv("QDRANT_API_KEY", raising=False)
    site.set(chunker={"max_tokens": 32})
    for number in range(4):
        site.write(f"{number}.md", f"# Title {number}\n\n{prose(number)}")
    site.update()
    return site


def assert_holds(store, wanted):
    held = store.rows()
    # Qdrant normalizes each vector again.
    tolerance = 1e-6 if store.kind == "qdrant" else 0
    for row, chunk in zip(held, wanted, strict=True):
        np.testing.assert_allclose(row["vector"], chunk["vector"], rtol=0, atol=tolerance)
        assert row == chunk | {"vector": row["vector"], "digest": row["digest"]}


def edit(site):
    """Add, delete and change a document. The changed one keeps chunks, at other offsets."""
    site.write("new.md", prose(9))
    (site.docs / "1.md").unlink()
    site.write("0.md", f"# A longer title than before\n\n{prose(0)}")
    site.update()


def test_the_store_finds_our_dense_top_ten(indexed, store):
    assert store.export(indexed)["added"] == len(indexed.exported()) > 20
    assert_holds(store, indexed.exported())
    queries = ["copper lantern", "the river in winter", "ticket"]
    vectors = unit_length(
        np.stack([it.vector for it in Searcher(indexed.project).embedder.queries(queries)])
    )
    for query, vector in zip(queries, vectors, strict=True):
        ours = {hit.chunk_id: hit.score for hit in indexed.search(query, "dense")}
        theirs = store.nearest(vector)
        assert list(theirs) == list(ours)
        assert theirs == pytest.approx(ours, abs=1e-5)


def test_exporting_again_writes_only_what_differs(indexed, store, monkeypatch):
    store.export(indexed)
    written, upsert = [], store.adapter.upsert
    monkeypatch.setattr(
        store.adapter, "upsert", lambda self, rows: written.extend(rows) or upsert(self, rows)
    )
    before = {row["chunk_id"]: row for row in indexed.exported()}
    assert store.export(indexed)["unchanged"] == len(before)
    assert not written

    edit(indexed)
    after = {row["chunk_id"]: row for row in indexed.exported()}
    differing = {key for key, row in after.items() if before.get(key) != row}
    changes = store.export(indexed)
    assert {row["chunk_id"] for row in written} == differing
    assert changes["added"] == len(after.keys() - before.keys()) > 0
    assert changes["changed"] == len(differing & before.keys()) > 0
    assert changes["removed"] == len(before.keys() - after.keys()) > 0
    assert changes["unchanged"] == len(after) - len(differing) > 0
    assert_holds(store, indexed.exported())


def test_a_vector_that_alone_changes_is_written(site, store):
    for title in ("Harbour", "Orchard"):
        site.write_rows("rows.jsonl", [{"_id": "a", "title": title, "text": "Copper engine."}])
        site.update()
        changes = store.export(site)
    assert (changes["changed"], changes["added"]) == (1, 0)
    assert_holds(store, site.exported())


@pytest.mark.parametrize("change", ["revision", "method", "dimensions", "document_prompt"])
def test_incomparable_vectors_are_never_mixed_in(site, store, change, other_tiny_model):
    site.write("a.txt", prose(0, 1))
    site.update()
    store.export(site)
    before = site.exported()
    settings = {
        "revision": {"model": {"name": str(other_tiny_model)}},
        "method": {"embedding": {"method": "naive"}},
        "dimensions": {"embedding": {"dimensions": 16}, "model": {"matryoshka": [16]}},
        "document_prompt": {"model": {"document_prompt": "text: "}},
    }
    site.set(**settings[change])
    site.update()
    assert change in store.refusal(site)
    assert_holds(store, before)
    assert store.export(site, "--name", f"other-{change}")["added"] == len(site.exported())


def test_what_latechunk_did_not_make_is_left_alone(indexed, store):
    store.make_foreign()
    before = store.rows()
    assert "was not made by latechunk" in store.refusal(indexed)
    assert store.rows() == before


def test_points_that_others_add_stay(indexed, tmp_path):
    store = Qdrant(tmp_path / "qdrant")
    store.export(indexed)
    store.add_foreign_point()
    assert store.export(indexed)["removed"] == 0
    assert store.rows()[-1]["doc_id"] == "theirs"


def test_another_projects_documents_go_only_when_asked(indexed, store):
    store.export(indexed)
    before = indexed.exported()
    for file in list(indexed.docs.iterdir()):
        file.rename(file.with_name(f"other-{file.name}"))
    indexed.update()
    assert "would lose 4 of its 4 documents" in store.refusal(indexed)
    assert_holds(store, before)
    store.export(indexed, "--allow-shrink")
    assert_holds(store, indexed.exported())


@pytest.mark.parametrize("step", ["upsert", "delete"])
def test_an_interrupted_export_loses_nothing_and_is_mended(indexed, store, step, monkeypatch):
    store.export(indexed)
    before, original = indexed.exported(), getattr(store.adapter, step)
    edit(indexed)

    def interrupted(self, items):
        original(self, items)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(store.adapter, step, interrupted)
        indexed.run("export", store.kind, store.target, "--name", store.name, status=1)
    held, old, new = (
        {row["chunk_id"] for row in rows} for rows in (store.rows(), before, indexed.exported())
    )
    assert held >= old or held >= new
    if store.kind == "pgvector":
        assert_holds(store, before)
    store.export(indexed)
    assert_holds(store, indexed.exported())


def test_what_an_earlier_release_exported_is_kept_up_to_date(site, store, monkeypatch):
    site.write("a.txt", "Zebra.")
    site.update()
    with monkeypatch.context() as earlier:
        rows = sync._rows
        earlier.setattr(sync, "_rows", lambda batch: rows(batch.drop_columns([*LATER_COLUMNS])))
        for column in LATER_COLUMNS:
            earlier.delitem(pgvector.COLUMN_TYPES, column)
        store.export(site)
    assert "table_header" not in store.rows()[0]

    site.write("b.md", "| Animal | Legs |\n|---|---|\n" + "| Yak | 4 |\n" * 60)
    site.update()
    assert store.export(site)["unchanged"] == 1
    assert "Animal | Legs" in store.rows()[-1]["table_header"]


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://host", "https://host:443"),
        ("https://host:7", "https://host:7"),
        ("http://host", "http://host:6333"),
    ],
)
def test_a_qdrant_url_without_a_port_gets_the_usual_one(url, address):
    assert qdrant._client(url, "")._client.rest_uri == address


def test_a_folder_on_windows_is_no_url():
    assert all(map(is_folder, [r"C:\My Vectors", "D:/vectors", "vectors"]))
    assert not any(map(is_folder, ["localhost:6333", "https://host", "a://b"]))


def test_odd_text_stays_text(site, store):
    text = "Before\0after. '); DROP TABLE x; -- \\N {a,b} 漢字 😀"
    site.write_rows("rows.jsonl", [{"_id": 'o\'d\0d "$1" %s', "text": text}])
    site.update()
    store.export(site)
    wanted = site.exported()
    assert "\0" in wanted[0]["text"]
    if store.kind == "pgvector":
        for row in wanted:
            row.update({key: row[key].replace("\0", "\ufffd") for key in ("doc_id", "text")})
    assert_holds(store, wanted)
    assert store.export(site)["unchanged"] == len(wanted)


@needs_postgres
def test_two_exports_to_one_table_take_turns(indexed, postgres_url):
    store, project = Postgres(postgres_url), indexed.project

    def export(_):
        with pgvector.open_destination(postgres_url, store.name) as table:
            return sync.synchronize(project, table).added

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(export, range(2))) == [0, len(indexed.exported())]


@needs_postgres
def test_a_wrong_password_is_not_shown(indexed, postgres_url):
    url = f"postgresql://postgres:{SECRET}@{postgres_url.rpartition('@')[2]}"
    output = indexed.run("export", "pgvector", url, status=1).output
    assert "password authentication failed" in output
    assert SECRET not in output


def test_a_bad_call_gets_one_line_without_the_password(indexed):
    (port,) = services.free_ports(1)
    closed = f"127.0.0.1:{port}"
    url = f"postgresql://me:{SECRET}@{closed}/db"
    for arguments, status, cause in [
        (["pgvector", url], 1, "Connection refused"),
        (["pgvector", f"postgresql://me:{SECRET}/x@{closed}/db"], 2, "percent-encoded"),
        (["pgvector", f"host=127.0.0.1 port={port} password={SECRET}"], 2, "not a PostgreSQL URL"),
        (["pgvector", url, "--name", "x" * 64], 2, "cannot name a table"),
        (["qdrant", f"http://{closed}"], 1, "Connection refused"),
        (["qdrant", f"http://me:{SECRET}@{closed}"], 2, "QDRANT_API_KEY"),
        (["qdrant", closed], 2, "not a Qdrant URL"),
        (["qdrant", f"http://{closed}", "--name", "../other"], 2, "cannot be the name"),
        (["pinecone", url], 2, "not a URL"),
        ([url], 2, "Say where"),
        (["to", "postgres", url], 2, "Say where"),
    ]:
        output = indexed.run("export", *arguments, status=status).output
        assert cause in output
        assert SECRET not in output
        assert output.count("\n") == 1


@pytest.mark.parametrize(
    ("extra", "module"), [("pgvector", "asyncpg"), ("qdrant", "qdrant_client")]
)
def test_a_missing_extra_is_named(site, monkeypatch, extra, module):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, f"latechunk_assets.export.{extra}")
    assert f"[{extra}]" in site.run("export", extra, "anywhere", status=2).stderr


@over_plain_http
def test_qdrants_refusal_does_not_show_the_key(indexed, monkeypatch):
    def refuse(method, path, headers, body):
        return 403, {"status": {"error": f"Invalid key {headers['api-key']}"}}

    monkeypatch.setenv("QDRANT_API_KEY", SECRET)
    with http_server(refuse) as url:
        output = indexed.run("export", "qdrant", url, status=1).output
    assert "Invalid key ***" in output
    assert SECRET not in output


@pytest.mark.parametrize("keeps_metadata", [True, False])
def test_qdrant_over_http(indexed, keeps_metadata):
    """The server is a stand-in, which hands each request to the client's local mode."""
    local, name = QdrantClient(":memory:", cloud_inference=False), "latechunk"

    def answer(method, path, headers, body):
        match method, path.partition("?")[0].removeprefix(f"/collections/{name}"):
            case "GET", "/exists":
                result = {"exists": local.collection_exists(name)}
            case "GET", "":
                result = local.get_collection(name).model_dump(mode="json")
            case "PUT", "":
                vectors = models.VectorParams(**body["vectors"])
                metadata = body["metadata"] if keeps_metadata else None
                result = local.create_collection(name, vectors, metadata=metadata)
            case "DELETE", "":
                result = local.delete_collection(name)
            case "POST", "/points/scroll":
                points, offset = local.scroll(name, limit=body["limit"], offset=body.get("offset"))
                result = {"points": [it.model_dump() for it in points], "next_page_offset": offset}
            case "PUT", "/points":
                result = local.upsert(name, models.Batch(**body["batch"])).model_dump()
            case "POST", "/points/delete":
                result = local.delete(name, body["points"]).model_dump()
        return 200, {"result": result, "status": "ok", "time": 0}

    with http_server(answer) as url:
        if not keeps_metadata:
            assert "Upgrade" in indexed.run("export", "qdrant", url, status=1).stderr
            assert not local.collection_exists(name)
            return
        indexed.run("export", "qdrant", url)
        edit(indexed)
        assert indexed.json("export", "qdrant", url)["removed"]
    points, _ = local.scroll(name, limit=1000)
    held = {(point.payload["chunk_id"], point.payload["start"]) for point in points}
    assert held == {(row["chunk_id"], row["start"]) for row in indexed.exported()}


@needs_postgres
def test_the_manuals_examples_find_what_we_find(indexed, postgres_url, tmp_path, monkeypatch):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

    model = SentenceTransformer(
        modules=[Transformer(indexed.settings["model"]["name"]), Pooling(32)],
        prompts={"query": "query: "},
    )
    model.save(str(tmp_path / "model"), create_model_card=False)
    indexed.set(model={"name": str(tmp_path / "model"), "matryoshka": [16]})
    indexed.set(embedding={"dimensions": 16})
    indexed.update()
    monkeypatch.chdir(indexed.folder)
    indexed.run("export", "pgvector", postgres_url)
    indexed.run("export", "qdrant", "qdrant")
    code = "".join(re.findall(r"^```python\n(.*?)^```", MANUAL.read_text("utf-8"), re.M | re.S))
    code = code.replace('"http://localhost:6333"', 'path="qdrant"')
    code = code.replace("postgresql://me@localhost/app", postgres_url)
    assert "localhost" not in code
    names = {}
    exec(code, names)
    names["qdrant"].close()
    ours = [hit.chunk_id for hit in indexed.search("How much notice does Acme need?", "dense")]
    assert [point.payload["chunk_id"] for point in names["points"]] == ours
    assert [row["chunk_id"] for row in names["rows"]] == ours
    np.testing.assert_allclose(names["same_vector"], names["vector"], atol=1e-5)
