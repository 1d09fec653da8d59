"""Whatever is edited, and wherever a run stops, the index ends up equal to a rebuild."""

import errno
import os
import random
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count

import pytest
from support import paragraph, prose, wait_for

from latechunk_assets import embedder
from latechunk_assets.errors import UsageError
from latechunk_assets.pipeline.catalog import publish
from latechunk_assets.pipeline.diagnosis import diagnose
from latechunk_assets.pipeline.stages import Stages
from latechunk_assets.store.lance_table import TableWriter
from latechunk_assets.store.state import State
from latechunk_assets.store.vector_cache import VectorCache

KILLS = int(os.environ.get("LATECHUNK_TEST_KILLS", "3"))
WRITES = [
    *((State, name) for name in ("write", "create", "delete")),
    *((TableWriter, name) for name in ("__init__", "delete", "add", "update_indices", "tag")),
]


class Crash(BaseException):
    pass


@contextmanager
def failing_at(step, error=Crash, writes=WRITES):
    """Make the write with this number, and every later one, fail."""
    steps = count()

    def guarded(write):
        def call(*arguments):
            if next(steps) >= step:
                raise error
            return write(*arguments)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in writes:
            patch.setattr(owner, name, guarded(getattr(owner, name)))
        yield


def assert_healthy(site):
    assert [finding.faults for finding in diagnose(site.project) if finding.faults] == []


def test_a_crash_at_each_step_leaves_a_whole_generation(site, tmp_path):
    site.set(state={"shards": 1})
    site.write("steady.txt", prose(0))
    site.write("changing.txt", "Zebra 0.")
    site.update()
    for step in count():
        before = site.exported()
        site.write("changing.txt", f"Zebra {step + 1}.")
        try:
            with failing_at(step):
                site.update()
            break
        except Crash:
            assert site.exported() == before
            site.update()
            assert [hit.text for hit in site.search("zebra")] == [f"Zebra {step + 1}."]
    assert step > 12
    site.assert_equals_rebuild(tmp_path / "rebuild")


@pytest.mark.parametrize("seed", range(3))
def test_any_history_ends_equal_to_a_rebuild(
    site, other_tiny_model, tiny_model, tmp_path, wait, seed
):
    rng, names = random.Random(seed), (f"{number}.md" for number in count())

    def some_file():
        return rng.choice(sorted(site.docs.glob("*.md")))

    def add():
        site.write(next(names), f"# Title\n\n{prose(rng.random(), rng.randint(1, 40))}")

    def edit():
        parts = (file := some_file()).read_text().split("\n\n")
        parts.insert(rng.randint(0, len(parts)), paragraph(rng))
        file.write_text("\n\n".join(parts))

    def edit_rows():
        rows = [{"_id": it, "text": prose(rng.randint(0, 3), 1)} for it in rng.sample(range(9), 4)]
        site.write_rows("rows.jsonl", rows)

    def roll_back():
        with suppress(UsageError):
            site.project.generations.roll_back()

    def cut_power():
        """Any one file, or all that an update wrote, ends up empty or cut short."""
        state = site.project.state
        site.update()
        before = state.own_files()
        edit()
        site.update()
        written = [name for name, time in state.own_files().items() if time != before.get(name)]
        share = rng.choice([0, rng.random()])
        for name in rng.choice([written, [rng.choice(written)]]):
            os.truncate(site.state / name, int((site.state / name).stat().st_size * share))
        assert site.search("harbour crane ledger title", mode="hybrid")
        site.run("doctor", status=1)
        site.run("index")
        assert_healthy(site)

    actions = [
        cut_power,
        add,
        edit,
        edit_rows,
        roll_back,
        lambda: some_file().rename(site.docs / next(names)),
        lambda: shutil.copy(some_file(), site.docs / next(names)),
        lambda: (add(), some_file().unlink()),
        lambda: site.set(chunker={"max_tokens": rng.choice([64, 128])}),
        lambda: site.set(embedding={"method": rng.choice(["focused", "late", "naive"])}),
        lambda: site.set(model={"name": str(rng.choice([tiny_model, other_tiny_model]))}),
        lambda: site.set(state={"shards": rng.randint(1, 3)}),
        lambda: wait(site, hours=25),
    ]
    add()
    site.update()
    for turn, action in enumerate(rng.sample(actions * 2, 2 * len(actions))):
        action()
        with suppress(Crash), failing_at(rng.choice([rng.randint(0, 25), 1_000])):
            site.update()
        assert_healthy(site)
        if turn % 7 == 0:
            site.update()
            site.assert_equals_rebuild(tmp_path / f"rebuild-{turn}")


def test_a_stopped_run_goes_on_from_its_last_batch(site, monkeypatch):
    monkeypatch.setattr(embedder, "SECONDS_BETWEEN_SAVES", 0)
    site.write("book.txt", prose(0, 200))
    whole = site.json("status")["tokens_to_encode"]
    with pytest.raises(Crash), failing_at(4, writes=[(VectorCache, "save")]):
        site.update()
    left = site.json("status")["tokens_to_encode"]
    assert site.update() == left < whole - 2_000


def test_a_full_disk_is_one_line_and_loses_nothing(site):
    site.write("a.txt", "Zebra.")
    site.update()
    site.write("a.txt", "Walrus.")
    with failing_at(0, OSError(errno.ENOSPC, "No space left on device"), [(TableWriter, "add")]):
        assert "No space left" in site.run("index", status=1).stderr
    assert site.found("zebra") == {"a.txt"}
    site.update()
    assert site.found("walrus") == {"a.txt"}


def test_racing_publishers_leave_one_right_index(site, tmp_path):
    for turn in range(4):
        for number in range(6):
            site.write(f"{number}.txt", prose(turn * number))
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda _: site.update(), range(3)))
        assert_healthy(site)
    site.assert_equals_rebuild(tmp_path / "rebuild")


def test_a_slow_writer_does_not_undo_a_quick_one(site):
    site.write("a.txt", "Zebra.")
    slow, (first, second) = Stages(site.project, "slow"), site.project.shards
    slow.raw_documents(first)
    for number in range(4):
        site.write(f"{number}.txt", f"Walrus {number}.")
    site.set(chunker={"max_tokens": 64})
    site.update()
    slow.raw_documents(second)
    assert publish(slow).recipe.chunker.max_tokens == 64
    assert len(site.found("walrus")) == 4


def test_ctrl_c_ends_without_a_traceback(site):
    site.write("a.txt", prose(0))
    process = site.start("index", stderr=subprocess.PIPE, text=True)
    wait_for((site.state / "receipts/token_spans").exists)
    process.send_signal(signal.SIGINT)
    assert process.communicate()[1].strip() == "Aborted!"
    assert site.project.generations.live() is None


def test_two_index_commands_at_once(site, tmp_path):
    for number in range(6):
        site.write(f"{number}.txt", prose(number))
    assert [process.wait() for process in [site.start("index"), site.start("index")]] == [0, 0]
    site.assert_equals_rebuild(tmp_path / "rebuild")


def test_killed_runs_never_show_a_reader_a_wrong_index(site, tmp_path):
    rng, stop = random.Random(0), threading.Event()

    def write(edition):
        for number in range(8):
            site.write(f"{number}.txt", f"Zebra {edition}. {prose(edition * 8 + number)}")

    def read():
        searches = 0
        while not stop.wait(0.05):
            hits = site.search("zebra", mode="hybrid", k=100)
            editions = [hit.text.partition(".")[0] for hit in hits if hit.start == 0]
            assert editions == editions[:1] * 8
            searches += 1
        return searches

    def has_begun(before):
        return lambda: set((site.state / "tables").iterdir()) - before

    write(0)
    site.update()
    with ThreadPoolExecutor(1) as pool:
        reader = pool.submit(read)
        try:
            for edition in range(1, KILLS + 1):
                write(edition)
                if edition % 3:  # With the vectors cached, the kill falls among the writes.
                    warm_the_cache(site, tmp_path / f"warm-{edition}")
                begun = has_begun(set((site.state / "tables").iterdir()))
                process = site.start("index", stdout=subprocess.DEVNULL)
                wait_for(begun)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(rng.uniform(0, 3.5 if edition % 3 else 9))
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                assert process.wait() in (0, -signal.SIGKILL)
                assert_healthy(site)
        finally:
            stop.set()
    assert reader.result() > KILLS
    site.run("index")
    site.assert_equals_rebuild(tmp_path / "rebuild")


def warm_the_cache(site, scratch):
    site.rebuilt(scratch)
    shutil.copytree(scratch / ".latechunk/vectors", site.state / "vectors", dirs_exist_ok=True)
