import os
import random
import shutil

import pytest
from support import GRANITE, paragraph, prose, save_tiny_model

from latechunk_assets.documents.reading import FileReader
from latechunk_assets.pipeline.plan import make_plan
from latechunk_assets.store import model_pins
from latechunk_assets.store.records import shard_of


@pytest.fixture
def indexed(site):
    for number in range(4):
        site.write(f"{number}.txt", f"Marker{number}. {prose(number)}")
    site.update()
    return site


def test_an_unchanged_file_is_not_read_again(indexed, monkeypatch):
    read, original = [], FileReader.read
    monkeypatch.setattr(FileReader, "read", lambda *it: read.append(it[2]) or original(*it))
    indexed.write("0.txt", "Zebra.")
    os.utime(indexed.docs / "1.txt")
    indexed.update()
    assert read == ["0.txt"]


def test_touching_a_file_publishes_nothing(indexed):
    os.utime(indexed.docs / "1.txt")
    indexed.update()
    assert indexed.project.generations.numbers() == [1]
    assert make_plan(indexed.project).runs == []


def test_only_the_affected_stages_and_shards_are_planned(indexed):
    indexed.write("0.txt", "Zebra.")
    [run] = make_plan(indexed.project).runs
    assert (run.assets[0], run.shards) == ("raw_documents", (shard_of("0.txt", 2),))
    indexed.update()
    for change, first in (
        ({"chunker": {"max_tokens": 64}}, "token_spans"),
        ({"embedding": {"method": "late"}}, "late_chunked_vectors"),
        ({"search": {"language": "German"}}, "vector_table"),
    ):
        indexed.set(**change)
        assert [run.assets[0] for run in make_plan(indexed.project).runs] == [first]
        indexed.update()
    indexed.set(model={"precision": "bfloat16"}, search={"mode": "dense"})
    assert make_plan(indexed.project).runs == []


def test_going_back_and_resharding_encode_nothing(indexed):
    indexed.set(chunker={"max_tokens": 32})
    assert indexed.update() > 0
    indexed.set(chunker={"max_tokens": 128})
    assert indexed.update() == 0
    indexed.set(state={"shards": 5})
    assert indexed.update() == 0


def test_an_early_insertion_in_a_long_document_encodes_a_tenth_at_most(site, tmp_path):
    paragraphs = prose(0, 960).split("\n\n")
    site.write("book.txt", "\n\n".join(paragraphs))
    assert site.update() > 40_000
    for seed in range(4):
        paragraphs.insert(5 + 11 * seed, paragraph(random.Random(seed)))
        site.write("book.txt", "\n\n".join(paragraphs))
        assert 0 < site.update() <= 4_000
    site.assert_equals_rebuild(tmp_path / "rebuild")


def test_of_two_identical_files_the_deleted_one_leaves(indexed):
    shutil.copy(indexed.docs / "0.txt", indexed.docs / "copy.txt")
    assert indexed.update() == 0
    (indexed.docs / "0.txt").unlink()
    indexed.update()
    assert indexed.found("Marker0") == {"copy.txt"}


def test_keyword_search_works_after_every_row_was_replaced(indexed):
    for number in range(4):
        indexed.write(f"{number}.txt", f"Zebra {number}.")
    indexed.update()
    assert (len(indexed.found("zebra")), indexed.found("Marker0")) == (4, set())


@pytest.mark.parametrize("folder", ["lancedb", "tables", "receipts", "vectors", "generations"])
def test_a_deleted_part_of_the_state_is_made_again(indexed, folder, tmp_path):
    shutil.rmtree(indexed.state / folder)
    indexed.run("index")
    indexed.assert_equals_rebuild(tmp_path / "rebuild")


def test_new_weights_in_a_folder_are_noticed_and_never_mixed_with_the_old(site, tmp_path):
    model = save_tiny_model(tmp_path / "model")
    site.set(model={"name": str(model)})
    site.write("a.txt", prose(0))
    site.update()
    before = site.search("harbour", mode="dense")
    save_tiny_model(model, seed=7)
    assert site.search("harbour", mode="dense") == before
    assert "model changed" in make_plan(site.project).reasons
    assert site.update() > 0


def test_a_hub_model_stays_at_its_first_revision(site, monkeypatch):
    site.set(model={"name": GRANITE})
    first = site.project.recipe.model.revision
    monkeypatch.setattr(model_pins, "locate_model", lambda *_, **__: pytest.fail("asked"))
    assert site.project.recipe.model.revision == first


def test_an_emptied_file_leaves_at_once(indexed):
    indexed.write("0.txt", "")
    assert indexed.json("index")["documents"]["removed"] == 1
    assert indexed.found("Marker0") == set()


def test_a_folder_that_cannot_be_listed_is_not_deleted(site, monkeypatch):
    site.write("locked/a.txt", "Zebra.")
    site.update()
    scandir = os.scandir

    def refuse(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    site.update()
    assert [(hit.doc_id, hit.stale) for hit in site.search("zebra")] == [("locked/a.txt", True)]


def test_a_sudden_loss_needs_the_flag(site):
    for number in range(12):
        site.write(f"drive/{number}.txt", f"Zebra {number}.")
    site.update()
    shutil.rmtree(site.docs / "drive")
    assert "--allow-shrink" in site.run("index", status=1).stderr
    assert site.found("zebra")
    assert len(site.json("status")["files"]["removed"]) == 12
    assert site.json("index", "--allow-shrink")["chunks"] == 0
    assert site.search("zebra", mode="hybrid") == []


def test_labels_inside_the_source_are_not_documents(site):
    site.write_rows("corpus.jsonl", [{"_id": "d", "text": "Zebra."}])
    site.write_rows("labels/queries.jsonl", [{"_id": "q", "text": "Zebra?"}])
    site.write("labels/qrels/test.tsv", "q\td\t1\n")
    site.set(eval={"path": "docs/labels"})
    site.update()
    assert site.found("zebra") == {"d"}


def test_a_store_of_a_later_format_is_left_alone(indexed):
    (indexed.state / "format").write_text("99\n")
    assert "Upgrade latechunk" in indexed.run("index", status=1).stderr


def test_stale_rows_give_way_to_a_readable_copy(site):
    site.write_rows("a.jsonl", [{"_id": "x", "text": "Zebra."}])
    site.update()
    site.write("a.jsonl", "{")
    site.write_rows("b.jsonl", [{"_id": "x", "text": "Walrus."}])
    site.update()
    assert (site.found("zebra"), site.found("walrus")) == (set(), {"x"})


def test_an_unmounted_linked_drive_is_not_deleted(site, tmp_path):
    (tmp_path / "drive").mkdir()
    (site.docs / "link").symlink_to(tmp_path / "drive")
    site.write("link/a.md", "Zebra.")
    site.set(source={"follow_outside_links": True, "include": ["*.md"]})
    site.update()
    (tmp_path / "drive").rename(tmp_path / "away")
    site.update()
    assert site.found("zebra") == {"link/a.md"}


def test_an_endless_heading_is_not_copied_into_every_chunk(site):
    site.write("a.md", "# " + "zebra " * 2_000)
    site.update()
    assert max(len(row["headings"][0]) for row in site.exported()) == 300


def test_a_deleted_table_of_the_live_generation_is_replaced(indexed):
    for file in indexed.docs.iterdir():
        os.utime(file)
    indexed.update()
    shard = next(iter(indexed.project.generations.live().shards.values()))
    (indexed.state / shard.raw_documents.files_table).unlink()
    indexed.update()
    indexed.run("doctor")
