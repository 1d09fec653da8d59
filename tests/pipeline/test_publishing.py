"""No way to a commit leads past the blocking checks, or ends a rollback unasked."""

import pytest
from support import Site

from latechunk_assets.errors import LatechunkError
from latechunk_assets.pipeline import catalog, preview, vector_table
from latechunk_assets.pipeline.catalog import check_draft, draft_generation, publish
from latechunk_assets.pipeline.invariants import Inspection
from latechunk_assets.pipeline.stages import Stages
from latechunk_assets.store.generations import Generations
from latechunk_assets.store.receipts import Receipts

STEPS = [
    (Receipts, "save"),
    (catalog, "write_table"),
    (Inspection, "verdict"),
    (Generations, "commit"),
    (catalog, "prune"),
]


def having_read(site):
    stages = Stages(site.project, "test")
    for shard in stages.project.shards:
        stages.raw_documents(shard)
    return stages


def spoil_vectors(patch):
    patch.setattr(vector_table, "unit_length", lambda vectors, _: vectors * 0)


@pytest.fixture
def edited(site):
    site.write("a.txt", "Zebra.")
    site.update()
    site.write("a.txt", "Walrus.")
    return site


def test_the_tests_update_by_the_same_steps_as_the_command(tmp_path, tiny_model, monkeypatch):
    def record(owner, name):
        def call(*arguments, **options):
            steps.append((name, *(it for it in arguments if isinstance(it, str))))
            return original(*arguments, **options)

        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, call)

    def steps_of(site, update):
        steps.clear()
        for name in ("a.txt", "b.txt"):
            site.write(name, name)
            update(site)
        return list(steps)

    steps = []
    monkeypatch.setattr(preview, "CHUNKS_WORTH_A_PREVIEW", 0)
    for watched in STEPS:
        record(*watched)
    ours = steps_of(Site(tmp_path / "ours", tiny_model), Site.update)
    assert ours == steps_of(Site(tmp_path / "theirs", tiny_model), lambda site: site.run("index"))
    assert {step[0] for step in ours} == {name for _, name in STEPS}


def test_the_catalog_alone_checks_its_draft(edited):
    with pytest.MonkeyPatch.context() as patch:
        spoil_vectors(patch)
        with pytest.raises(LatechunkError, match="unit_vectors"):
            publish(having_read(edited))
    assert edited.found("zebra") == {"a.txt"}
    edited.update()
    edited.run("doctor")


def test_the_loser_of_a_race_checks_its_second_draft(edited, monkeypatch):
    slow = having_read(edited)
    draft_generation(slow)
    assert check_draft(slow).passed
    edited.update()
    edited.write("a.txt", "Otter.")
    spoil_vectors(monkeypatch)
    with pytest.raises(LatechunkError, match="unit_vectors"):
        publish(slow)
    assert edited.found("walrus") == {"a.txt"}


def test_the_catalog_alone_leaves_a_rollback_live(edited):
    edited.update()
    edited.run("rollback")
    assert publish(having_read(edited)).restored_from == 1
