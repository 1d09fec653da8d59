"""No call on a scoped index or server returns anything from outside the scope."""

import asyncio
import re
from typing import NamedTuple

import pytest
from fastapi.testclient import TestClient
from hypothesis import example, given, settings
from hypothesis import strategies as st
from mcp import Client
from support import Site, prose

from latechunk import Index, UsageError
from latechunk_assets.serve.app import create_app
from latechunk_assets.serve.mcp_server import create_server


class Secret(NamedTuple):
    """Its name is in all that is its alone: its id, title, text and metadata."""

    name: str
    folder: str
    year: int | None = None


FOLDERS = ["red/", "red/deep/", "blue/"]
PAPERS = [Secret(f"secret1{n}", FOLDERS[n % 3], 2020 + n // 3) for n in range(6)]
ROWS = [Secret(f"secret2{n}", "blue/", 2020 + n) for n in range(2)]
COPIES = [Secret(f"secret3{n}", folder) for n, folder in enumerate(FOLDERS)]
BROKEN = [Secret(f"secret4{n}", folder) for n, folder in enumerate(FOLDERS)]
SECRETS = PAPERS + ROWS + COPIES + BROKEN

patterns = st.lists(st.sampled_from(["*", *FOLDERS, *(f"!{it}" for it in FOLDERS)]), max_size=3)
years = st.lists(st.sampled_from([2020, 2021]), max_size=2).map(lambda it: {"year": it})
filters = st.fixed_dictionaries({"paths": st.none() | patterns, "where": st.none() | years})
EVERYTHING = {"paths": None, "where": None}


def allowed(paths, where):
    def is_among(secret, folders):
        return any(it == "*" or secret.folder.startswith(it) for it in folders)

    left_out = [it[1:] for it in paths or () if it.startswith("!")]
    return {
        secret.name
        for secret in SECRETS
        if paths is None or (is_among(secret, paths) and not is_among(secret, left_out))
        if where is None or secret.year in where["year"]
    }


def secrets_in(*replies):
    return set(re.findall(r"secret\d\d", repr(replies)))


@pytest.fixture(scope="module")
def vault(tmp_path_factory, tiny_model):
    site = Site(tmp_path_factory.mktemp("vault") / "project", tiny_model)
    for seed, (name, folder, year) in enumerate(PAPERS):
        front = f"---\nyear: {year}\nkey{name}: {name}\n---\n"
        site.write(f"{folder}{name}.md", f"{front}# {name}\n\nZebra {name}. {prose(seed, 3)}")
    rows = [{"_id": it.name, "text": f"Zebra {it.name}.", "year": it.year} for it in ROWS]
    site.write_rows("blue/rows.jsonl", rows)
    for name, folder, _ in COPIES:
        site.write(f"{folder}{name}.txt", "The same zebra.")
    for name, folder, _ in BROKEN:
        site.write(f"{folder}{name}.pdf", "No PDF.")
    (site.folder / "labels.csv").write_text("question,document,quote\nZebra?,secret20,Zebra\n")
    site.set(eval={"path": "labels.csv", "systems": ["naive"]})
    site.update()
    site.run("eval")
    site.write("blue/secret12.md", (site.docs / "blue/secret12.md").read_text() + " Edited.")
    site.update()
    return site


@pytest.fixture(scope="module")
def whole(vault):
    with Index(vault.folder).kept_warm() as index:
        yield index


@pytest.fixture(scope="module")
def ids(vault):
    """For each document: its secret, its id and that of a chunk."""
    chunks = {row["doc_id"]: row["chunk_id"] for row in vault.exported()}
    return [(secrets_in(doc_id).pop(), doc_id, chunk_id) for doc_id, chunk_id in chunks.items()]


@settings(max_examples=25)
@given(scope=filters, narrower=filters, asked=filters, mode=st.sampled_from(["hybrid", "keyword"]))
@example(EVERYTHING, EVERYTHING, EVERYTHING, "hybrid")
def test_searches_find_just_what_every_scope_and_filter_allows(
    vault, whole, scope, narrower, asked, mode
):
    index = Index(vault.folder, **scope).within(**narrower)
    hits = index.search("zebra", k=100, mode=mode, neighbours=1, **asked)
    expected = allowed(**scope) & allowed(**narrower) & allowed(**asked)
    assert secrets_in(hits, hits.notes) == expected - secrets_in(BROKEN)


@settings(max_examples=10)
@given(scope=filters, data=st.data())
def test_no_route_or_tool_shows_anything_from_outside(whole, ids, scope, data):
    index, inside = whole.within(**scope), allowed(**scope)
    name, doc_id, chunk_id = data.draw(st.sampled_from(ids))
    client = TestClient(create_app(index, None), base_url="http://localhost")
    wide = {"q": "zebra", "k": 100, "path": "*"}
    asked = {
        "search": wide | {"neighbours": 2, "blocks": True},
        "compare": wide,
        "passage": {"chunk_id": chunk_id, "blocks": True},
        "lineage": {"id": chunk_id},
        "original": {"doc_id": doc_id},
    } | {route: {} for route in ("filters", "status", "report")}
    routes = set(client.get("/openapi.json").json()["paths"]) - {"/health"}
    assert routes == {f"/api/{route}" for route in asked}
    replies = {route: client.get(f"/api/{route}", params=it) for route, it in asked.items()}
    assert {reply.status_code for reply in replies.values()} <= {200, 404}
    assert replies["passage"].is_success == replies["lineage"].is_success == (name in inside)
    assert replies["status"].json()["documents"] == len(inside - secrets_in(BROKEN))

    async def converse():
        async with Client(create_server(index)) as agent:
            found = await agent.call_tool("search", {"query": "zebra", "k": 50, "paths": ["*"]})
            return found, await agent.call_tool("read_around", {"chunk_id": chunk_id})

    texts = [reply.text.replace(repr(doc_id), "") for reply in replies.values()]
    assert secrets_in(texts, asyncio.run(converse())) == inside


def test_what_is_outside_is_refused_as_if_it_did_not_exist(whole, ids):
    index = whole.within(paths="blue/", where={"year": 2020})
    _, doc_id, chunk_id = next(it for it in ids if it[0] == "secret21")
    calls = [(index.document, doc_id), (index.read_around, chunk_id)]
    for call, name in (*calls, (index.lineage, doc_id), (index.lineage, chunk_id)):
        with pytest.raises(UsageError) as outside:
            call(name)
        with pytest.raises(UsageError) as unknown:
            call("unknown")
        assert str(outside.value).replace(name, "unknown") == str(unknown.value)
    notes = index.search("zebra", paths="red/", where={"keysecret10": "x"}).notes
    assert [note.split()[:2] for note in notes] == [["No", "file"], ["No", "document"]]
    client = TestClient(create_app(index, None), base_url="http://localhost")
    assert client.get("/api/original?doc_id=secret20").status_code == 404


def test_a_scope_keeps_what_it_was_given_and_loads_nothing(vault, whole):
    folders = ["blue/"]
    index = Index(vault.folder, paths=folders)
    folders.append("*")
    assert secrets_in(index.search("zebra", k=100)) <= allowed(["blue/"], None)
    assert index.snapshot().warm_up == whole.snapshot().warm_up


def test_the_servers_take_their_scope_from_the_command_line(vault, monkeypatch):
    served = []
    monkeypatch.setattr("uvicorn.Server.run", lambda server, _: served.append(server.config.app))
    scope = ["--path", "red/", "--path", "rde/", "--where", "year>2020"]
    assert "No file matches the path 'rde/'" in vault.run("serve", "--port", 0, *scope).stderr
    reply = TestClient(served[0], base_url="http://localhost").get("/api/search?q=zebra&path=*")
    assert secrets_in(reply.text) == {"secret13", "secret14"}
