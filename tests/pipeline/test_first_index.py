"""A first index answers by keyword from the moment that it is chunked."""

import pytest
from support import prose

from latechunk_assets.embedder import Embedder
from latechunk_assets.errors import LatechunkError
from latechunk_assets.pipeline import late_chunked_vectors, preview
from latechunk_assets.pipeline.stages import Stages


def begin(site):
    stages = Stages(site.project, "test")
    preview.publish_preview(stages, site.project.shards)
    return stages


@pytest.fixture
def unread(site, monkeypatch):
    monkeypatch.setattr(preview, "CHUNKS_WORTH_A_PREVIEW", 5)
    for number in range(6):
        site.write(f"{number}.txt", f"Marker{number}. {prose(number)}")
    return site


def test_the_default_search_answers_while_index_encodes(unread, monkeypatch):
    replies, embed = [], Embedder.embed

    def search_first(*arguments):
        replies.append(unread.search("marker3", mode=None))
        return embed(*arguments)

    monkeypatch.setattr(Embedder, "embed", search_first)
    report = unread.json("index")
    assert [[hit.doc_id for hit in hits] for hits in replies[:2]] == [["3.txt"]] * 2
    first, second = (hits.notes[0] for hits in replies[:2])
    assert f"only keywords are searched: 0 of {report['chunks']} chunks" in first
    assert ": 0 of" not in second
    assert report["generation"] == 1
    assert unread.search("marker3", mode=None).notes == ()
    assert not (unread.state / "preview").exists()


def test_what_needs_vectors_says_that_it_must_wait(unread):
    stages = begin(unread)
    assert stages.embedder.usage.tokens_encoded == 0
    with pytest.raises(LatechunkError, match="not finished"):
        unread.search("marker3", mode="dense")
    assert "not finished" in unread.run("export", unread.folder / "a.parquet", status=1).stderr
    assert "not finished" in unread.json("status")["notes"][0]


def test_a_resumed_first_index_drops_what_was_deleted_meanwhile(unread):
    begin(unread)
    for number in range(5):
        (unread.docs / f"{number}.txt").unlink()
    stages = Stages(unread.project, "test")
    for shard in stages.project.shards:
        stages.raw_documents(shard)
    begin(unread)
    assert unread.found("marker3 marker5") == {"5.txt"}


def test_later_updates_and_small_projects_have_no_preview(unread, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(preview, "CHUNKS_WORTH_A_PREVIEW", 1_000)
        assert begin(unread).project.generations.previews.get() is None
        unread.update()
    unread.set(chunker={"max_tokens": 32})
    assert begin(unread).project.generations.previews.get() is None


def test_progress_is_saved_within_a_shard_too(monkeypatch):
    monkeypatch.setattr(late_chunked_vectors, "SECONDS_BETWEEN_REPORTS", 0)
    saved = []
    with late_chunked_vectors.Tally(10, lambda chunks: None, saved.append) as tally:
        tally.add(3)
        assert saved == [13]
