"""Whatever `latechunk status` says, the graph says."""

import shutil

import pytest
from dagster_ui import INDEX, STAGES, figures_of
from support import prose

from latechunk_assets.errors import UsageError
from latechunk_assets.pipeline import vector_table
from latechunk_assets.store.records import shard_of

EVERYTHING = [*INDEX, "naive_vectors", "retrieval_eval", "eval_labels"]
HERE = shard_of("a.txt", 2)


def made(runs):
    events = (event for run in runs for event in run.get_asset_materialization_events())
    return {(event.asset_key.path[0], event.partition) for event in events}


def tokens(runs):
    events = (event for run in runs for event in run.get_asset_materialization_events())
    figures = (event.materialization.metadata.get("tokens encoded") for event in events)
    return sum(figure.value for figure in figures if figure)


def label(site):
    (site.folder / "labels.csv").write_text("question,document,quote\nzebra?,a.txt,Zebra\n")
    site.set(eval={"path": "labels.csv", "systems": ["bm25"]})


def test_each_change_unsyncs_and_rebuilds_only_what_depends_on_it(site, daemon, ui):
    site.set(automation={"cron": "0 3 * * *"}, model={"matryoshka": [16]})
    site.run("index")
    assert not ui.flaws()
    shards = site.project.shards
    for change, first, touched, words in [
        (lambda: site.write("a.txt", "Yak."), 0, [HERE], "1 changed: a.txt"),
        (lambda: site.set(chunker={"max_tokens": 32}), 2, shards, "max_tokens: 128 -> 32"),
        (lambda: site.set(embedding={"method": "late"}), 3, shards, "method: focused -> late"),
        (lambda: site.set(embedding={"dimensions": 16}), 4, [], "dimensions: unset -> 16"),
    ]:
        change()
        site.set(automation={"cron": "0 3 * * *"})
        assert not daemon.tick()
        unsynced = {f"{INDEX[first]} {shard} STALE" for shard in touched} or {"vector_table STALE"}
        assert ui.flaws() == unsynced | {"check up_to_date"}
        assert words in ui.checks()["up_to_date"]["evaluation"]["description"]

        del site.settings["automation"]
        site.set()
        runs = daemon.settle()
        rebuilt = {(stage, shard) for stage in STAGES[first:] for shard in touched}
        assert made(runs) == rebuilt | {("vector_table", None), ("catalog", None)}
        assert words in runs[0].dagster_run.tags["latechunk/reason"]
        assert words in ui.figures("catalog")["changes"]
        assert not ui.flaws()


def test_each_partition_has_its_own_figures_and_version_and_no_words(site, ui):
    for number in range(5):
        site.write(f"{number}.md", f"# Walrus\n\n{prose(number)}")
    site.write("broken.pdf", "not a PDF")
    encoded = site.json("index", status=3)["tokens_encoded"]
    shards = site.project.generations.live().shards
    for stage in STAGES:
        events = {shard: ui.made(stage, shard) for shard in shards}
        for shard, event in events.items():
            figures, rows = figures_of(event), getattr(shards[shard], stage).rows
            assert figures["dagster/partition_row_count"] == rows
            assert {shard_of(row["doc_id"], 2) for row in figures["preview"]} == {shard}
            assert "dagster/column_schema" in figures
            assert "Walrus" not in str(event)
        tags = [tag for event in events.values() for tag in event["tags"]]
        assert len({tag["value"] for tag in tags if tag["key"] == "dagster/data_version"}) == 2
    each = [figures_of(event)["tokens encoded"] for event in events.values()]
    assert all(each)
    assert sum(each) == encoded

    assert ui.flaws() == {"check files_are_readable"}
    evaluation = ui.checks()["files_are_readable"]["evaluation"]
    assert "broken.pdf" in evaluation["description"]
    [row] = figures_of(evaluation)["files"]
    assert row["cause"] == site.json("status")["problems"][0]["cause"]


@pytest.mark.parametrize("by", ["index", "sensor"])
def test_the_record_mends_itself_and_encodes_nothing(site, daemon, ui, by):
    def mend():
        encoded = site.json("index")["tokens_encoded"] if by == "index" else tokens(daemon.settle())
        assert (encoded, ui.flaws(), site.project.generations.numbers()) == (0, set(), [1])

    site.run("index")
    site.config.write_text("[source]\npaht = 'docs'")
    assert not daemon.materialize().success
    with pytest.raises(UsageError, match="paht"):
        daemon.tick()
    assert "paht" in ui.checks()["up_to_date"]["evaluation"]["description"]
    site.set()
    assert {"raw_documents FAILED", "catalog FAILED"} <= ui.flaws()
    mend()

    daemon.stop()
    shutil.rmtree(site.state / "dagster/history")
    assert "catalog MISSING" in ui.flaws()
    mend()


def test_a_rollback_shows_and_only_index_ends_it(site, daemon, ui):
    site.update()
    site.set(chunker={"max_tokens": 32})
    site.run("index")
    site.run("rollback")
    assert not daemon.tick()
    figures = ui.figures("catalog")
    assert (figures["generation"], figures["restored from generation"]) == (3, 1)
    assert "128" in figures["chunker"]
    assert "Paused" in figures["updates"]
    assert ui.flaws() == {"catalog STALE", "check up_to_date"}

    assert daemon.materialize("catalog").success
    assert site.project.generations.live().restored_from == 1
    site.run("index")
    assert not ui.flaws()
    assert "updates" not in ui.figures("catalog")


def test_no_way_of_publishing_skips_the_checks(site, daemon, ui, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(vector_table, "unit_length", lambda vectors, _: 2 * vectors)
        assert "unit_vectors" in site.run("index", status=1).stderr
        assert "not of length 1" in ui.checks()["unit_vectors"]["evaluation"]["description"]
        assert not daemon.materialize("catalog").success
    assert site.project.generations.live() is None
    site.run("index")
    assert not ui.flaws()


def test_materialize_all_succeeds_without_labels_and_nothing_goes_stale(site, daemon, ui):
    site.run("index")
    assert daemon.materialize().success
    assert "optional" in ui.figures("retrieval_eval")["evaluation"]
    assert not daemon.tick()
    site.write("a.txt", "Yak.")
    site.run("index")
    assert not ui.flaws(EVERYTHING[:-2])
    assert not daemon.tick("keep_evaluation_current")


def test_the_evaluation_runs_on_a_new_project_and_follows_the_index(site, daemon, ui):
    label(site)
    daemon.tick()
    assert daemon.materialize().success
    assert not daemon.tick()
    assert not daemon.tick("keep_evaluation_current")
    assert not ui.flaws(EVERYTHING)

    site.write("b.txt", "Yak.")
    site.run("index")
    assert ui.flaws(EVERYTHING) == {"naive_vectors STALE", "retrieval_eval STALE"}
    assert len(daemon.settle("keep_evaluation_current")) == 1
    assert not ui.flaws(EVERYTHING)

    site.set(eval={"path": "lables.csv"})
    with pytest.raises(UsageError, match="lables"):
        daemon.tick("keep_evaluation_current")
    daemon.tick()
    assert "check labels_are_found" in ui.flaws(EVERYTHING)
