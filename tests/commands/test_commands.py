import hashlib
import json
import subprocess
import sys
import tomllib

import pytest
from support import prose

from latechunk_assets.config import load_settings

HIT_FIELDS = {"doc_id", "start", "end", "text", "score", "page", "headings", "chunk_id"}
HIT_FIELDS |= {"page_end", "path", "title", "metadata"}


@pytest.fixture
def indexed(site):
    site.write("a.md", f"# Stripes\n\nA zebra. {prose(0)}")
    site.write("b.txt", prose(1))
    site.update()
    return site


def test_init_writes_settings_that_load_and_never_overwrites(site):
    source = site.folder / 'my "docs" é'
    source.mkdir()
    assert "exists already" in site.run("init", source, status=2).stderr
    site.config.unlink()
    site.run("init", source)
    assert load_settings(site.config).source.path == source


def test_the_defaults_in_the_template_are_the_real_ones(site):
    site.config.unlink()
    site.run("init", site.docs)
    plain = load_settings(site.config)
    lines = site.config.read_text().splitlines()
    site.config.write_text("\n".join(it.removeprefix("# ") if " = " in it else it for it in lines))
    assert len(tomllib.loads(site.config.read_text())["model"]) == 2
    assert load_settings(site.config) == plain


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_as_windows_saves_them(site, encoding):
    site.config.write_bytes('[source]\r\npath = "données"\r\n'.encode(encoding))
    assert load_settings(site.config).source.path.name == "données"


@pytest.mark.parametrize(
    ("change", "command", "status", "words"),
    [
        ({"chunker": {"max_token": 5}}, "index", 2, "Did you mean chunker.max_tokens?"),
        ({"embeding": {"method": "late"}}, "index", 2, "Did you mean embedding?"),
        ({"embedding": {"method": "early"}}, "index", 2, "'late', 'focused' or 'naive'"),
        ({"automation": {"cron": "nightly"}}, "index", 2, "five fields"),
        ({"state": {"keep_hours": float("inf")}}, "index", 2, "keep_hours cannot be"),
        ({"source": {"path": "~gone"}}, "index", 2, "does not exist"),
        ({"source": {"path": "gone"}}, "index", 2, "does not exist"),
        ({"model": {"name": "./gone"}}, "index", 2, "config.json"),
        ({"model": {"name": "not a model"}}, "index", 2, "neither a folder nor"),
        ({}, "search zebra", 1, "Run `latechunk index` first"),
        ({}, "eval", 2, "question, document and quote"),
    ],
)
def test_a_mistake_gets_one_line(site, change, command, status, words):
    site.set(**change)
    [line] = site.run(*command.split(), status=status).stderr.splitlines()
    assert words in line


def test_index_counts_what_changed(site):
    for name in "abc":
        site.write(f"{name}.txt", prose(name))
    site.write("photo.png", "")
    first = site.run("index", "--json")
    assert "photo.png" in first.stderr
    assert json.loads(first.stdout)["tokens_encoded"] > 0
    site.write("a.txt", "Changed.")
    (site.docs / "b.txt").rename(site.docs / "d.txt")
    site.write("broken.pdf", "not a PDF")
    second = site.json("index", status=3)
    assert second["generation"] == 2
    assert set(second["documents"].values()) == {1}
    assert site.json("sql", "SELECT path FROM problems") == [{"path": "broken.pdf"}]


def test_search_answers_a_file_of_queries_in_order(indexed):
    file = indexed.folder / "asked.jsonl"
    file.write_text('{"_id": 2, "text": "zebra"}\n{"_id": 1, "text": "river"}\n')
    output = indexed.run("search", "--queries", file, "-k", 2, "--json").stdout
    replies = list(map(json.loads, output.splitlines()))
    assert [(it["query"], len(it["hits"])) for it in replies] == [("zebra", 2), ("river", 2)]
    assert replies[0]["hits"][0].keys() == HIT_FIELDS


def test_a_document_cannot_drive_the_terminal(site):
    site.write("a.txt", "A zebra \x1b]0;title\x07 [bold]x[/bold].")
    site.update()
    for command in (("search", "zebra"), ("sql", "SELECT text FROM passages")):
        output = site.run(*command).stdout
        assert "\x1b" not in output
        assert "[bold]x[/bold]" in output


def test_export_has_a_hits_fields_and_the_vector(indexed):
    chunks = indexed.json("export", indexed.folder / "out.parquet")["chunks"]
    rows = indexed.exported()
    of_a_chunk = HIT_FIELDS - {"score", "path", "title", "metadata"}
    assert (len(rows), rows[0].keys()) == (chunks, of_a_chunk | {"table_header", "vector"})


def test_status_foretells_the_cost_exactly(indexed):
    assert indexed.json("status")["up_to_date"]
    indexed.write("c.txt", prose(2))
    indexed.set(chunker={"max_tokens": 64})
    status = indexed.json("status")
    assert set(status["reasons"]) == {"source changed", "chunker changed"}
    assert status["files"]["added"] == ["c.txt"]
    assert "chunker changed" in indexed.run("status").stdout
    assert indexed.json("index")["tokens_encoded"] == status["tokens_to_encode"]


def test_lineage_says_why_each_chunk_was_embedded(site):
    site.write("a.txt", prose(0, 100))
    site.update()
    site.write("a.txt", prose(0, 100) + " A zebra.")
    site.run("index")
    whole = site.json("lineage", "a.txt")
    assert (
        whole["document"]["sha256"]
        == hashlib.sha256((site.docs / "a.txt").read_bytes()).hexdigest()
    )
    assert whole["chunks"][0]["reason"] == "new document"
    chunk_id = site.search("zebra")[0].chunk_id
    [chunk] = site.json("lineage", chunk_id)["chunks"]
    assert (chunk["reason"], chunk["run_id"]) == ("document changed", whole["published_by_run"])
    site.set(embedding={"method": "late"})
    site.update()
    assert "method changed" in site.run("lineage", chunk_id).stdout
    site.run("lineage", "nothing", status=2)


def test_sql_can_only_read_the_catalog(indexed):
    texts = indexed.json("sql", "SELECT text FROM passages ORDER BY doc_id, chunk_id")
    assert sorted(it["text"] for it in texts) == sorted(it["text"] for it in indexed.exported())
    table = next((indexed.state / "tables").iterdir())
    for refused in (
        "DROP VIEW chunks",
        f"COPY (SELECT 1) TO '{table}'",
        f"FROM read_text('{indexed.config}')",
        "SELECT 1; SELECT 2",
    ):
        indexed.run("sql", refused, status=2)


def test_rollback_steps_back_and_index_moves_on(indexed):
    for word in ("Walrus.", "Yak."):
        indexed.write("a.md", word)
        indexed.update()
    assert [indexed.json("rollback")["restored_from"] for _ in range(2)] == [2, 1]
    indexed.run("rollback", status=2)
    assert indexed.found("zebra") == {"a.md"}
    assert indexed.json("index")["tokens_encoded"] == 0
    assert (indexed.found("zebra"), indexed.found("yak")) == (set(), {"a.md"})


@pytest.mark.parametrize("pattern", ["lancedb/*/data/*", "tables/*", "generations/*"])
def test_doctor_finds_damage_and_its_advice_mends_it(indexed, pattern):
    indexed.run("doctor")
    for file in indexed.state.glob(pattern):
        file.write_bytes(b"damaged")
    assert "latechunk index" in indexed.run("doctor", status=1).output
    refused = indexed.run("search", "zebra", "--path", "*", status=1)
    assert len(refused.stderr.splitlines()) == 1
    assert indexed.json("index")["tokens_encoded"] == 0
    indexed.run("doctor")


@pytest.mark.parametrize("command", ["--help", "index", "status", "search zebra --mode keyword"])
def test_quick_commands_load_neither_torch_nor_dagster(indexed, command):
    if command == "index":  # The first one brings Dagster's record up to date.
        indexed.run("index")
    python = [sys.executable, "-X", "importtime", "-m", "latechunk_assets", *command.split()]
    done = subprocess.run(python, cwd=indexed.folder, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"torch", "dagster"}
