import pyarrow.parquet as pq
import pytest
from support import prose

from latechunk_assets.fingerprint import file_sha256
from latechunk_assets.pipeline.catalog import publish
from latechunk_assets.pipeline.stages import Stages
from latechunk_assets.pipeline.upkeep import upkeep
from latechunk_assets.retrieval.options import SearchOptions
from latechunk_assets.retrieval.searcher import Searcher
from latechunk_assets.store import retention
from latechunk_assets.store.lance_table import TableWriter
from latechunk_assets.store.vector_cache import VectorCache

SECRET = "xylophonequartz"


def is_on_disk(site):
    files = [file for file in site.state.rglob("*") if file.is_file()]
    tables = (pq.read_table(file).to_pylist() for file in files if file.suffix == ".parquet")
    in_lance = any(SECRET.encode() in file.read_bytes() for file in files)
    return in_lance or any(SECRET in str(rows) for rows in tables)


@pytest.fixture
def with_secret(site):
    site.write("secret.md", f"# {SECRET}\n\nThe word is {SECRET}.")
    site.write("other.txt", prose(0))
    site.update()
    assert is_on_disk(site)
    return site


def test_deleted_text_leaves_the_disk_within_twice_the_keep_time(with_secret, wait):
    (with_secret.docs / "secret.md").unlink()
    with_secret.update()
    wait(with_secret, hours=24.1)
    wait(with_secret, hours=24.1)
    assert not is_on_disk(with_secret)
    assert with_secret.found("harbour crane ledger") == {"other.txt"}


def test_it_leaves_also_between_scheduled_updates(with_secret, let_pass):
    (with_secret.docs / "secret.md").unlink()
    with_secret.update()
    with_secret.write("waiting.txt", "Zebra.")
    for hours, is_due in ((23, False), (1.1, True), (23, False), (1.1, False)):
        let_pass(hours=hours)
        assert upkeep(with_secret.project) == is_due
        if is_due:
            publish(Stages(with_secret.project, "test"))
    assert not is_on_disk(with_secret)
    assert with_secret.found("zebra") == set()


@pytest.mark.parametrize("has_news", [False, True])
def test_without_a_daemon_it_leaves_at_the_next_weeks_index(with_secret, let_pass, has_news):
    (with_secret.docs / "secret.md").unlink()
    with_secret.update()
    let_pass(days=7)
    if has_news:
        with_secret.write("news.txt", "Zebra.")
    assert with_secret.json("index")["documents"]["added"] == has_news
    assert not is_on_disk(with_secret)
    if has_news:
        with_secret.run("rollback")
        assert with_secret.found(f"zebra harbour {SECRET}") == {"other.txt"}


def test_it_leaves_also_when_it_was_never_published(site, let_pass):
    site.write("other.txt", prose(0))
    site.update()
    site.write("secret.md", SECRET)
    for _ in range(2):
        stages = Stages(site.project, "test")
        list(map(stages.raw_documents, site.project.shards))
        (site.docs / "secret.md").unlink(missing_ok=True)
    upkeep(site.project)
    assert is_on_disk(site)
    let_pass(hours=25)
    upkeep(site.project)
    assert not is_on_disk(site)


def test_recognised_pages_leave_with_their_file(with_secret, wait):
    for name in ("secret.md", "other.txt"):
        (with_secret.state / "ocr" / file_sha256(with_secret.docs / name)).mkdir(parents=True)
    (with_secret.docs / "secret.md").unlink()
    with_secret.update()
    wait(with_secret, hours=24.1)
    left = [folder.name for folder in (with_secret.state / "ocr").iterdir()]
    assert left == [file_sha256(with_secret.docs / "other.txt")]


def test_it_leaves_also_when_the_update_was_interrupted(with_secret, wait, monkeypatch):
    (with_secret.docs / "secret.md").unlink()
    with monkeypatch.context() as patch:
        patch.setattr(TableWriter, "tag", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            with_secret.update()
    for hours in (0, 24.1, 24.1):
        wait(with_secret, hours=hours)
    assert not is_on_disk(with_secret)


def test_a_reader_keeps_its_generation_and_their_number_is_bounded(with_secret, wait):
    reader = Searcher(with_secret.project)
    for edit in range(12):
        with_secret.write("secret.md", f"Edit {edit}.")
        with_secret.update()
    assert next(reader.search([SECRET], SearchOptions(mode="keyword")))
    wait(with_secret, hours=2)
    assert len(with_secret.project.generations.numbers()) == retention.MOST_GENERATIONS


def test_unused_vectors_are_pruned_and_used_ones_stay(with_secret, wait):
    with_secret.set(chunker={"max_tokens": 32})
    with_secret.update()
    wait(with_secret, days=2)
    with_secret.write("new.txt", "Zebra.")
    with_secret.update()
    wait(with_secret, days=8)
    used = {row["window_key"] for row in with_secret.json("sql", "FROM chunks")}
    cache = VectorCache(with_secret.project.state)
    assert cache.load(used).keys() == used
    with_secret.set(chunker={"max_tokens": 128})
    assert with_secret.update() > 0
