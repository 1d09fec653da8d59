"""With any file of the state empty or cut short, search answers, doctor fails and index heals."""

import os
import shutil

import obstore
import pytest
from obstore.exceptions import GenericError
from support import GRANITE, Site, prose

from latechunk_assets.pipeline.diagnosis import diagnose
from latechunk_assets.store import disks, model_pins


def state_files(site):
    return set(site.project.state.own_files())


def cut(site, names, share):
    for file in (site.state / name for name in names):
        os.truncate(file, int(file.stat().st_size * share))


def is_healthy(site):
    return not any(finding.faults for finding in diagnose(site.project))


def edition(site):
    """The text that search finds, and what it says of the index."""
    hits = site.search("zebra", mode="hybrid", k=100)
    return [hit.text for hit in hits if hit.doc_id == "changing.txt"], " ".join(hits.notes)


@pytest.fixture(scope="module")
def history(tmp_path_factory, tiny_model):
    """A project of three generations, a copy of its state, and the files that each update added."""
    site = Site(tmp_path_factory.mktemp("cuts") / "project", tiny_model)
    site.set(state={"shards": 1})
    site.write("steady.txt", prose(0))
    added = []
    for number in (1, 2, 3):
        site.write("changing.txt", f"Zebra {number}.")
        site.update()
        added.append(state_files(site).difference(*added))
    return site, shutil.copytree(site.state, site.folder / "copy"), added


@pytest.fixture
def added(history):
    return history[2]


@pytest.fixture
def site(history):
    site, copy, _ = history
    shutil.rmtree(site.state)
    shutil.copytree(copy, site.state)
    if (site.docs / "changing.txt").read_text() != "Zebra 3.":
        site.write("changing.txt", "Zebra 3.")
    return site


def matching(names, part):
    found = sorted(name for name in names if part in name)
    assert found
    return found


def assert_heals(site):
    assert not is_healthy(site)
    site.update()
    assert is_healthy(site)
    assert edition(site) == (["Zebra 3."], "")


NEEDED = ["generations/", "tables/", "/data/", "/_indices/", "/_refs/", "/_versions/"]


@pytest.mark.parametrize(("part", "share"), list(zip(NEEDED, [0, 0.5] * 3, strict=True)))
def test_without_a_file_of_its_own_a_generation_gives_way_to_the_last(site, added, part, share):
    cut(site, matching(added[2], part)[:1], share)
    texts, note = edition(site)
    assert texts == ["Zebra 2."]
    assert "Generation 3 is damaged, so generation 2 answers" in note
    assert_heals(site)


@pytest.mark.parametrize("part", ["generations/", "/_indices/", "/_versions/", "/_transactions/"])
def test_damage_to_an_earlier_generation_leaves_the_live_one_live(site, added, part):
    cut(site, matching(added[1], part), 0.5)
    assert edition(site) == (["Zebra 3."], "")
    assert_heals(site)


@pytest.mark.parametrize(
    "part",
    [
        "format",
        "draft",
        "receipts/",
        "pins/",
        "vectors/",
        "uses/",
        "_hint",
        "copied",
        "safetensors",
    ],
)
def test_damage_outside_the_generations_disturbs_no_search(site, part):
    cut(site, matching(state_files(site), part), 0 if part == "format" else 0.5)
    assert not is_healthy(site)
    assert edition(site) == (["Zebra 3."], "")
    site.update()
    assert is_healthy(site)


@pytest.mark.parametrize("share", [0, 0.5])
def test_all_files_of_the_last_update_with_dagsters_own(site, share):
    def times():
        return {it: it.stat().st_mtime_ns for it in site.state.rglob("*") if it.is_file()}

    before = times()
    site.write("changing.txt", "Zebra 4.")
    site.run("index")
    cut(site, [file for file, time in times().items() if time != before.get(file)], share)
    assert "generation 3 answers" in site.run("search", "zebra").stderr
    assert "generation 3 answers" in site.run("status").stderr
    site.run("doctor", status=1)
    assert site.json("index")["generation"] == 5
    site.run("doctor")
    assert edition(site) == (["Zebra 4."], "")


def test_files_of_an_update_that_was_never_committed(site, added):
    (site.state / matching(added[2], "generations/")[0]).unlink()
    cut(site, matching(added[2], "lancedb/"), 0)
    assert edition(site) == (["Zebra 2."], "")
    site.update()
    assert is_healthy(site)
    assert edition(site) == (["Zebra 3."], "")


def test_a_rollback_passes_over_a_damaged_generation(site, added):
    cut(site, matching(added[2], "generations/"), 0)
    assert site.json("rollback") == {"generation": 4, "restored_from": 2}


def test_with_no_whole_generation_the_remedy_is_named(site):
    cut(site, matching(state_files(site), "generations/"), 0)
    assert "Run `latechunk index`" in site.run("search", "zebra", status=1).stderr
    assert site.update() == 0
    assert is_healthy(site)


def test_a_damaged_pin_does_not_move_a_hub_model(tmp_path, monkeypatch):
    site, asked = Site(tmp_path, GRANITE), []
    site.update()
    cut(site, matching(state_files(site), "pins/"), 0)
    locate = model_pins.locate_model
    monkeypatch.setattr(
        model_pins, "locate_model", lambda it, **how: asked.append(it.revision) or locate(it, **how)
    )
    assert [site.project.recipe.model.revision] == asked


def test_what_a_commit_rests_on_is_flushed_before_it(tmp_path, tiny_model, monkeypatch):
    site, before, after = Site(tmp_path, tiny_model), set(), set()
    site.write("a.txt", "Zebra.")

    def record(path):
        is_committed = (site.state / "generations").exists()
        (after if is_committed else before).add(path.relative_to(site.state).as_posix())

    monkeypatch.setattr(disks, "flush", record)
    site.update()
    assert state_files(site) - before == {"generations/00000001.json"}
    assert {"tables", "."} < before
    assert {"generations/00000001.json", "generations"} < after


def test_a_disk_without_hard_links(tmp_path, tiny_model, monkeypatch):
    def put(*arguments, mode="overwrite"):
        if mode == "create":
            raise GenericError("Operation not permitted")
        return original(*arguments)

    original, site = obstore.put, Site(tmp_path, tiny_model)
    monkeypatch.setattr(obstore, "put", put)
    site.write("a.txt", "Zebra.")
    site.update()
    generations = site.project.generations
    assert site.found("zebra") == {"a.txt"}
    assert generations.commit(generations.live(), after=0) is None
