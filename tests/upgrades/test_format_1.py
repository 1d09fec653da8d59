"""A project as commit b03447b left it: `latechunk index` on the archive's documents."""

import tarfile
import tomllib
from pathlib import Path

import pytest
from support import Site

from latechunk import Index
from latechunk_assets.embedder import Embedder
from latechunk_assets.pipeline import vector_table

QUESTION = "What insurance must Zenith Foods hold?"


@pytest.fixture
def released(tmp_path):
    site = Site(tmp_path / "project", "unset")
    with tarfile.open(Path(__file__).with_name("format-1.tar.gz")) as archive:
        archive.extractall(site.folder, filter="data")
    site.settings = tomllib.loads(site.config.read_text())
    return site


def test_it_searches_and_exports_with_no_encoding(released, monkeypatch):
    monkeypatch.delattr(Embedder, "embed")
    index = Index(released.folder)
    for mode in ("hybrid", "dense", "keyword"):
        [hit] = index.search(QUESTION, mode=mode, k=1, neighbours=1)
        assert (hit.title, "insurance" in hit.text, len(hit.before)) == ("Haulage", True, 1)
    assert index.search("What is the orbital period of Neptune?").weak
    assert [hit.doc_id for hit in index.search("ferry", where={"year": 2024})] == ["bell"]
    assert len(index.read_around(hit.chunk_id, 1)) == 2
    assert len(released.exported()) == released.project.generations.live().chunks
    assert released.json("lineage", "haulage.md")["chunks"]
    released.run("doctor")
    assert (released.state / "format").read_text() == "1\n"


def test_its_next_update_adds_codes_while_it_answers(released, monkeypatch, tmp_path):
    index, rows, answers = Index(released.folder), vector_table.vector_rows, []

    def while_writing(*arguments):
        answers.append((index.generation, index.search("ferry")[0].doc_id))
        return rows(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(vector_table, "vector_rows", while_writing)
        assert released.json("index")["tokens_encoded"] > 0
    assert set(answers) == {(1, "bell")}
    [hit] = Index(released.folder).search("zebra", k=1)
    assert (hit.doc_id, hit.copies) == ("zebra.txt", ("zebra copy.txt",))
    released.run("doctor")
    released.assert_equals_rebuild(tmp_path / "fresh")
    released.run("rollback")
    assert "insurance" in Index(released.folder).search(QUESTION)[0].text
