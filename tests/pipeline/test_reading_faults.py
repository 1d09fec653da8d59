"""A file or a row that cannot be read costs only itself, and loses nothing."""

import os

import pytest

from latechunk_assets.documents.reading import FileReader
from latechunk_assets.errors import LatechunkError
from latechunk_assets.pipeline.plan import make_plan
from latechunk_assets.pipeline.raw_documents import readings


def rows(*ids, text="Zebra"):
    return [{"_id": each, "text": f"{text} {each}."} for each in ids]


def problems(site):
    return site.project.generations.live().problems


def test_a_system_error_keeps_the_text_until_the_file_is_readable_or_deleted(site, wait):
    def fail(_):
        raise OSError(5, "Input/output error")

    for number in range(12):
        site.write(f"{number}.txt", f"Zebra {number}.")
    site.update()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(readings, "file_sha256", fail)
        for file in site.docs.iterdir():
            os.utime(file)
        for days in (0, 1, 8):
            wait(site, days=days)
            assert [hit.stale for hit in site.search("zebra", k=20)] == [True] * 12
        (site.docs / "0.txt").unlink()
        site.update()
    report = site.json("index")
    assert (report["documents"]["unchanged"], report["tokens_encoded"]) == (11, 0)
    assert [hit.stale for hit in site.search("zebra", k=20)] == [False] * 11


def test_an_invalid_file_is_stale_for_a_while_and_its_loss_then_needs_the_flag(site, let_pass):
    site.write_rows("rows.jsonl", rows(*range(12)))
    site.update()
    site.write("rows.jsonl", '{"_id": 1, "te')
    site.write("other.txt", "Walrus.")
    site.set(state={"shards": 3})
    result = site.run("index", status=3)
    assert "Could not read rows.jsonl: line 1" in result.stderr
    assert "Documents: 1 added, 1 failed." in result.stdout
    assert [hit.stale for hit in site.search("zebra", k=20)] == [True] * 12
    assert site.json("sql", "SELECT count(*) n FROM documents WHERE stale") == [{"n": 12}]

    let_pass(minutes=61)
    with pytest.raises(LatechunkError, match=r"rows\.jsonl.*--allow-shrink"):
        site.update()
    site.update(allow_shrink=True)
    assert site.found("zebra walrus") == {"other.txt"}
    assert make_plan(site.project).runs == []
    assert [it.stale for it in problems(site)] == [False]


def test_a_bad_row_costs_that_row_and_both_are_named(site):
    site.write_rows("rows.jsonl", rows("a", "b", "c"))
    site.update()
    text = (site.docs / "rows.jsonl").read_text()
    site.write("rows.jsonl", text.replace('"Zebra b."', "Zebra"))
    result = site.run("index", status=3)
    assert result.stderr.count("Left out part of rows.jsonl: line 2") == 1
    assert "1 document removed: b" in result.stdout
    assert {(hit.doc_id, hit.stale) for hit in site.search("zebra")} == {("a", False), ("c", False)}
    assert site.json("sql", "FROM documents WHERE stale") == []
    os.utime(site.docs / "rows.jsonl")
    site.update()
    assert [it["partial"] for it in site.json("status")["problems"]] == [True]


def test_a_repeated_id_is_reported_and_holds_nothing_up(site, tmp_path):
    site.write_rows("b.jsonl", rows("x", 7, text="Walrus"))
    site.write("gone.txt", "Secret.")
    site.update()
    site.write_rows("a.jsonl", rows("y", "7"))
    (site.docs / "gone.txt").unlink()
    site.update()
    [problem] = problems(site)
    assert (problem.path, problem.partial) == ("b.jsonl", True)
    assert "line 2: the id '7' is used twice, first in a.jsonl line 2" in problem.cause
    assert (site.found("secret"), site.found("walrus")) == (set(), {"x"})
    site.assert_equals_rebuild(tmp_path / "rebuild")

    (site.docs / "a.jsonl").unlink()
    site.update()
    assert (site.found("walrus"), problems(site)) == ({"x", "7"}, [])


@pytest.mark.parametrize("times", [1, readings.TRIES])
def test_a_file_that_is_rewritten_while_it_is_read_ends_up_whole(site, monkeypatch, times):
    whole, read, left = "Zebra and walrus.", FileReader.read, list(range(times))

    def read_half(*arguments):
        site.write("a.txt", whole[:5] if left else whole)
        documents = list(read(*arguments))
        left.pop()
        site.write("a.txt", whole)
        return documents

    site.write("a.txt", whole)
    monkeypatch.setattr(FileReader, "read", lambda *it: read_half(*it) if left else read(*it))
    site.update()
    if times == readings.TRIES:
        assert [it.cause for it in problems(site)] == [readings.UNSTEADY]
        site.update()
    assert (site.found("walrus"), problems(site)) == ({"a.txt"}, [])
