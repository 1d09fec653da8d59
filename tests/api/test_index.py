import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest
from support import prose, wait_for

from latechunk import Index, LatechunkError, UsageError
from latechunk_assets.embedder import Embedder
from latechunk_assets.pipeline import preview
from latechunk_assets.pipeline.stages import Stages
from latechunk_assets.retrieval import following


@pytest.fixture
def index(site):
    site.write("zoo/a.md", f"# Animals\n\n{prose(0, 12)}\n\n🦓 A zebra grazes.\n\n{prose(1, 12)}")
    site.write_rows("rows.jsonl", [{"_id": "r1", "text": "A zebra crossing.", "year": 2024}])
    site.update()
    return Index(site.folder)


def found(index, query, **options):
    return {hit.doc_id for hit in index.search(query, mode="keyword", **options)}


def test_a_keyword_search_imports_neither_torch_nor_dagster(site, index):
    script = (
        "import sys, latechunk; assert latechunk.Index().search('zebra', mode='keyword');"
        "print({'torch', 'dagster', 'fastapi'} & sys.modules.keys())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=site.folder, text=True)
    assert printed == "set()\n"


def test_searches_give_what_the_command_gives(site, index):
    for mode in ("dense", "keyword", "hybrid"):
        assert index.search("zebra", k=3, mode=mode) == site.search("zebra", mode, k=3)
    many = Index(site.config).search_many(["zebra", "copper"], mode="keyword")
    assert many == [site.search("zebra"), site.search("copper")]
    assert found(index, "zebra", paths="zoo/") == {"zoo/a.md"}
    assert found(index, "zebra", where={"year": 2024}) == {"r1"}


def test_a_hit_leads_to_its_neighbours_its_document_and_its_lineage(index):
    [hit] = index.search("grazes", mode="keyword", neighbours=1)
    before, own, after = index.read_around(hit.chunk_id, 1)
    assert ((before,), own.text, (after,)) == (hit.before, hit.text, hit.after)
    assert hit.citation == "zoo/a.md > Animals"
    assert index.document(hit.doc_id).text[hit.start : hit.end] == hit.text
    assert index.document("r1").metadata == {"year": 2024}
    assert index.lineage(hit.chunk_id)["document"]["path"] == "zoo/a.md"
    assert index.read_around(hit.chunk_id, 20)[0].start == 0


def test_a_query_vector_gives_the_dense_scores(site, index):
    site.set(model={"matryoshka": [16]}, embedding={"dimensions": 16})
    site.update()
    best = max(np.dot(row["vector"], index.embed_query("zebra")) for row in site.exported())
    assert best == pytest.approx(index.search("zebra", mode="dense")[0].score, abs=1e-4)


def test_wrong_calls_name_their_cause(site, index):
    wrong = {
        "mode is 'fuzzy'": lambda: index.search("a", mode="fuzzy"),
        "no option top_k": lambda: index.search("a", top_k=1),
        "query is empty": lambda: index.embed_query(" "),
        "list of queries": lambda: index.search_many("zebra"),
        "No chunk has": lambda: index.read_around("nothing"),
        "neighbours is -1": lambda: index.read_around("nothing", -1),
        "No document has": lambda: index.document("nothing"),
        "latechunk init": lambda: Index(site.docs),
    }
    for cause, call in wrong.items():
        with pytest.raises(UsageError, match=cause):
            call()
    shutil.rmtree(site.state)
    with pytest.raises(LatechunkError, match="no index yet"):
        Index(site.folder)


def test_the_next_call_sees_a_new_generation_and_new_settings(site, index, other_tiny_model):
    assert len(index.embed_query("zebra")) == 32
    site.write("b.txt", "A walrus.")
    site.set(model={"name": str(other_tiny_model)})
    site.update()
    assert (index.generation, len(index.embed_query("zebra"))) == (2, 48)
    site.set(search={"mode": "keyword"})
    assert [hit.doc_id for hit in index.search("walrus")] == ["b.txt"]


def test_broken_settings_stop_neither_searches_nor_new_generations(site, index, caplog):
    site.write("b.txt", "A walrus.")
    site.update()
    for halfway in ("[source", ""):
        site.config.write_text(halfway)
        assert found(index, "walrus") == found(index, "walrus") == {"b.txt"}
    assert [it.message.split(":")[0] for it in caplog.records if it.name == "latechunk"] == [
        "Keeping the last good settings"
    ] * 2


def test_a_generation_that_cannot_be_read_is_tried_again(site, index, caplog, monkeypatch):
    monkeypatch.setattr(following, "SECONDS_BETWEEN_RETRIES", 0)
    site.write("b.txt", "A walrus.")
    site.update()
    manifest = site.state / "generations/00000002.json"
    whole = manifest.read_bytes()
    manifest.write_text("damaged")
    assert (index.generation, len(found(index, "zebra"))) == (1, 2)
    assert "Generation 2 is damaged, so generation 1 answers" in caplog.text
    manifest.write_bytes(whole)
    with monkeypatch.context() as patch:
        patch.setattr(following, "OpenGeneration", Mock(side_effect=OSError("Out of memory")))
        assert index.generation == 1
    assert "Staying on generation 1: Out of memory" in caplog.text
    assert index.generation == 2


def test_keywords_answer_until_the_first_index_is_finished(site, monkeypatch):
    monkeypatch.setattr(preview, "CHUNKS_WORTH_A_PREVIEW", 0)
    site.write("a.txt", "A zebra.")
    preview.publish_preview(Stages(site.project, "test"), site.project.shards)
    index = Index(site.folder)
    [hit] = hits = index.search("zebra")
    assert "first index is not finished" in hits.notes[0]
    assert index.read_around(hit.chunk_id)[0].text == "A zebra."
    for call in (index.embed_query, index.lineage):
        with pytest.raises(LatechunkError, match="first index is not finished"):
            call("a.txt")
    site.update()
    assert (index.generation, index.search("zebra").notes) == (1, ())


def test_the_old_generation_answers_while_a_new_model_loads(
    site, index, other_tiny_model, monkeypatch
):
    loading, loaded, embed = threading.Event(), threading.Event(), Embedder.queries

    def slow_at_first(embedder, texts):
        queries = embed(embedder, texts)
        if len(queries[0].vector) == 48:
            loading.set()
            loaded.wait(60)
        return queries

    index.search("zebra")
    site.set(model={"name": str(other_tiny_model)})
    site.update()
    monkeypatch.setattr(Embedder, "queries", slow_at_first)
    with index.kept_warm(), ThreadPoolExecutor(4) as pool:
        assert loading.wait(60)
        assert all(pool.map(index.search, ["zebra"] * 4))
        assert index.generation == 1
        loaded.set()
        wait_for(lambda: index.generation == 2)
