import numpy as np
import pytest
from support import prose

from latechunk_assets.embedder import Embedder
from latechunk_assets.encoding.encoded import Encoded
from latechunk_assets.store import vector_cache
from latechunk_assets.store.document_rows import generation_documents
from latechunk_assets.store.state import State
from latechunk_assets.store.vector_cache import VectorCache


def test_merging_small_packs_keeps_what_is_used(tmp_path):
    state, rng = State(tmp_path / "state"), np.random.default_rng(0)
    made = {
        str(it): Encoded(
            rng.random((chunks, 4 + it % 2), np.float32), [rng.bytes(it)] * chunks, "x"
        )
        for it in range(40)
        for chunks in [1 + it % 3]
    }
    cache, reader, used = VectorCache(state), VectorCache(state), set(list(made)[5:])
    for key, each in made.items():
        cache.save({key: each})
    reader.refresh()
    cache.keep_only(used.__contains__)
    assert len(state.files(vector_cache.FOLDER)) == 3
    found = reader.load(made)
    assert found.keys() == used
    assert all(np.array_equal(found[key].vectors, made[key].vectors) for key in used)
    assert all(found[key].codes == made[key].codes for key in used)


def embed(site, doc_id, layout):
    """As an evaluation does. Returns the first chunk's codes, and the tokens encoded."""
    project = site.project
    embedder = Embedder(project.state, project.recipe.model, project.settings.model)
    sources = generation_documents(project.state, project.generations.live(), [doc_id])
    [embedded] = embedder.embed(sources, layout)
    return embedded.codes[0], embedder.usage.tokens_encoded


@pytest.fixture
def two_files(site):
    site.set(state={"shards": 1})
    site.write("secret.txt", prose(0, 8))
    site.write("other.txt", prose(1, 30))
    site.update()
    return site


def test_token_codes_leave_with_deleted_text(two_files, wait):
    codes = [embed(two_files, "secret.txt", layout)[0] for layout in ("focused", "naive")]

    def on_disk():
        files = [it.read_bytes() for it in two_files.state.rglob("*") if it.is_file()]
        return [any(each[:32] in data for data in files) for each in codes]

    assert on_disk() == [True, True]
    (two_files.docs / "secret.txt").unlink()
    for hours in (0, 24.1, 24.1):
        wait(two_files, hours=hours)
    assert on_disk() == [False, False]
    assert embed(two_files, "other.txt", "focused")[1] == 0


def test_windows_age_from_their_last_use(two_files, wait):
    def let_days_pass(days):
        two_files.write("secret.txt", f"Edited after {prose(days, 1)}")
        two_files.update()
        wait(two_files, days=days)

    assert embed(two_files, "other.txt", "naive")[1] > 0
    for days in (5, 6):
        let_days_pass(days)
        assert embed(two_files, "other.txt", "naive")[1] == 0
    let_days_pass(8)
    assert embed(two_files, "other.txt", "naive")[1] > 0

    two_files.set(chunker={"max_tokens": 32})
    let_days_pass(2)
    let_days_pass(3)
    two_files.set(chunker={"max_tokens": 128})
    (two_files.docs / "secret.txt").unlink()
    assert two_files.update() == 0
