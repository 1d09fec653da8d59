"""An update does no more than its change needs, and says what that was."""

import pytest
from support import prose

from latechunk_assets.documents.reading import FileReader
from latechunk_assets.pipeline.plan import Run, make_plan
from latechunk_assets.store import model_pins
from latechunk_assets.store.records import shard_of


@pytest.fixture
def parsed(monkeypatch):
    paths, read = [], FileReader.read
    monkeypatch.setattr(FileReader, "read", lambda *it: paths.append(it[2]) or read(*it))
    return paths


def test_index_and_status_name_the_files_and_the_settings(site):
    for name in ("edited.txt", "gone.txt", "same.txt"):
        site.write(name, name)
    site.update()
    site.write("edited.txt", "Zebra.")
    site.write("new.txt", "Walrus.")
    (site.docs / "gone.txt").unlink()
    for name in ("a.zip", "b.ZIP", "c.exe"):
        site.write(name, "")
    site.set(chunker={"max_tokens": 64}, source={"exclude": ["privat/"]})
    for command in ("status", "index"):
        result = site.run(command)
        assert [line.strip() for line in result.stdout.splitlines()[-5:-1]] == [
            "1 added: new.txt",
            "1 changed: edited.txt",
            "1 removed: gone.txt",
            "chunker.max_tokens: 128 -> 64",
        ]
        assert "Skipped 3 files that no reader takes (2 .zip, 1 .exe)" in result.stderr
        assert '"privat/" in source.exclude matches nothing' in result.stderr


def test_an_edited_row_redoes_its_shard_alone_and_its_file_is_parsed_once(site, parsed, tmp_path):
    site.set(state={"shards": 4})
    rows = [{"_id": str(number), "text": prose(number, 1)} for number in range(20)]
    site.write_rows("rows.jsonl", rows)
    site.update()
    before = site.project.generations.live().shards
    rows[7]["text"] = "Zebra."
    site.write_rows("rows.jsonl", rows)
    assert make_plan(site.project).rounds[0] == [Run(("raw_documents",), tuple(before))]
    site.update()
    assert parsed == ["rows.jsonl"] * 2
    after = site.project.generations.live().shards
    for shard in before:
        new = set(after[shard].tables) - set(before[shard].tables)
        is_redone = new != {after[shard].raw_documents.files_table}
        assert is_redone == (shard == shard_of("7", 4))
    site.assert_equals_rebuild(tmp_path / "rebuild")


def test_supplied_metadata_reaches_the_index_with_no_parsing_or_encoding(site, parsed, tmp_path):
    def supply(text):
        site.write("about.csv", text)
        status = site.json("status")
        assert status["files"]["changed"] == ["a.md"]
        assert site.update() == status["tokens_to_encode"]
        [hit] = site.search("zebra")
        return hit, status["tokens_to_encode"]

    site.write("a.md", "# Stripes\n\nZebra.")
    site.write("about.csv", "path,year\na.md,2023\n")
    site.set(source={"metadata": str(site.docs / "about.csv")})
    site.update()
    hit, tokens = supply("path,year\na.md,2024\n")
    assert (hit.metadata["year"], tokens) == (2024, 0)
    hit, tokens = supply("path,title\na.md,Horses\n")
    assert (hit.title, "year" in hit.metadata, tokens > 0) == ("Horses", False, True)
    hit, tokens = supply("path,year\na.md,2025\n")
    assert (hit.title, parsed) == ("Stripes", ["a.md"])
    site.assert_equals_rebuild(tmp_path / "rebuild")


def test_reembedding_uses_no_cached_vector_and_lineage_tells_how_each_was_made(site):
    site.write("a.txt", prose(0))
    tokens = site.update()
    assert site.json("index", "--reembed")["tokens_encoded"] == tokens
    assert make_plan(site.project).runs == []
    made = {
        (it["reason"], it["precision"], it["device"])
        for it in site.json("lineage", "a.txt")["chunks"]
    }
    assert made == {("--reembed was asked for", "float32", "cpu")}
    assert "float32 on cpu" in site.run("lineage", "a.txt").stdout


def test_a_new_encoder_makes_every_vector_stale(site, monkeypatch):
    site.write("a.txt", prose(0))
    tokens = site.update()
    monkeypatch.setattr(model_pins, "ENCODER_VERSION", model_pins.ENCODER_VERSION + 1)
    assert make_plan(site.project).reasons == ("encoder changed",)
    assert site.update() == tokens
