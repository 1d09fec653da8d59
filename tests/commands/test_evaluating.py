import tomllib
from pathlib import Path

import dagster as dg
import pytest
from support import prose

SYSTEMS = {"naive", "naive+head", "late", "focused", "bm25", "hybrid", "reranked"}
SYSTEMS |= {"naive+bm25", "naive+head+bm25", "fused"}


@pytest.fixture
def labelled(site):
    rows = ["question,document,quote", "lost,0.txt,not in the text"]
    for number in range(16):
        site.write(f"{number}.txt", f"{prose(number)}\n\nThe code is marker{number}x.")
        if number < 12:
            rows.append(f"marker{number}x,{number}.txt,code is marker{number}x")
    (site.folder / "labels.csv").write_text("\n".join(rows))
    site.set(eval={"path": "labels.csv", "rerank_queries": 2})
    site.update()
    return site


def test_every_system_is_compared_and_the_result_is_kept(labelled):
    result = labelled.json("eval")
    metrics = result["metrics"]
    assert metrics.keys() == SYSTEMS
    assert metrics["bm25"]["passage"]["ndcg@10"] == metrics["bm25"]["document"]["mrr"] == 1
    assert metrics["bm25"]["passage"]["gain"]["low"] > 0
    assert metrics["reranked"]["passage"]["queries"] == 2
    assert [step["system"] for step in result["steps"]] == [
        *("naive+bm25", "naive+head+bm25", "fused", "hybrid")
    ]
    assert "labels.csv" in result["problems"][0]
    assert "<svg" in Path(result["report"]).read_text()
    kept = labelled.json("sql", "SELECT DISTINCT system FROM evaluations")
    assert {row["system"] for row in kept} == SYSTEMS


def test_naive_vectors_wait_for_an_evaluation_and_are_then_cached(labelled):
    labelled.set(embedding={"method": "naive"})
    assert labelled.json("status")["tokens_to_encode"] > 0
    labelled.run("eval", "--system", "naive")
    assert labelled.json("status")["tokens_to_encode"] == 0


def test_a_large_corpus_is_sampled_and_the_result_says_so(labelled):
    labelled.set(eval={"sample_tokens": 0})
    assert labelled.json("eval", "--system", "bm25")["about"]["documents"] == "12 of 16"


def test_a_drop_since_the_last_generation_fails_its_check(labelled):
    def check_passes():
        labelled.run("eval", "--system", "bm25")
        key = dg.AssetCheckKey(dg.AssetKey("retrieval_eval"), "no_ndcg_drop")
        with dg.DagsterInstance.from_config(str(labelled.state / "dagster")) as instance:
            return instance.get_latest_asset_check_evaluation_record(key).evaluation.passed

    labelled.set(search={"mode": "keyword"})
    assert check_passes()
    labelled.write("spam.txt", " ".join(f"marker{number % 12}x" for number in range(600)))
    labelled.update()
    assert not check_passes()


def test_tune_chooses_on_one_half_and_reports_on_the_other(labelled):
    result = labelled.json("tune", "--size", 32, "--size", 64)
    best, current = result["best"], result["current"]
    assert len(result["candidates"]) == 7
    assert best["choosing"] == max(it["choosing"] for it in result["candidates"])
    assert result["gain"]["mean"] == pytest.approx(best["held_out"] - current["held_out"])
    assert "[embedding]" in labelled.run("tune", "--size", 32).stdout
    labelled.set(**tomllib.loads(result["settings"]))
    assert labelled.update() == 0
