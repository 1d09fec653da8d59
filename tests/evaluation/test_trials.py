import random
import time

import pytest
from support import paragraph, prose

from latechunk_assets.embedder import Embedder
from latechunk_assets.errors import UsageError
from latechunk_assets.evaluation import testbed
from latechunk_assets.evaluation.runs import evaluate
from latechunk_assets.evaluation.trend import change_since_last, record
from latechunk_assets.evaluation.trials import TrialIndex
from latechunk_assets.evaluation.tuning import tune


def bed(site, *rows):
    """With these rows as the labels, if there are any."""
    if rows:
        (site.folder / "labels.csv").write_text("\n".join(["question,document,quote", *rows]))
        site.set(eval={"path": "labels.csv"})
    site.update()
    return testbed.Testbed(site.project, site.project.generations.live())


def ndcg(evaluation):
    return {system: it.ndcg for system, it in evaluation.at(evaluation.level).items()}


@pytest.fixture
def unanswerable(site):
    """The questions have nothing to do with their answers, so every ranking is luck."""
    rng, rows = random.Random(0), []
    for number in range(3):
        sentences = [paragraph(rng, 1) for _ in range(60)]
        site.write(f"{number}.txt", " ".join(sentences))
        rows += [f"{paragraph(rng, 1)},{number}.txt,{it}" for it in rng.sample(sentences, 30)]
    site.set(search={"mode": "dense"}, embedding={"method": "naive"}, chunker={"max_tokens": 32})
    return bed(site, *rows)


def test_tune_finds_no_gain_in_luck(unanswerable):
    result = tune(unanswerable, sizes=[256], methods=["naive"])

    assert result.gain.low <= 0
    assert result.recommended == result.current


def test_other_chunks_are_compared_at_equal_tokens(site, unanswerable):
    def evaluated(size):
        site.set(chunker={"max_tokens": size})
        evaluation = evaluate(trial := bed(site), [])
        record(trial, evaluation, "run", "inputs")
        return evaluation.headline, change_since_last(trial, evaluation)

    (large, _), (small, change) = evaluated(256), evaluated(32)

    assert small < large - 0.2
    assert "equal tokens" in change.measure
    assert abs(change.difference) < 0.08


def test_tune_keeps_the_chunk_size_when_only_documents_are_labelled(site):
    site.write("a.txt", prose(1))
    result = tune(bed(site, *(f"question {number},a.txt," for number in range(10))))

    assert {it.max_tokens for it in result.candidates} == {128}
    assert (result.search, result.level) == ("hybrid", "document")


@pytest.mark.parametrize("way", ["dense", "keyword", "fused", "hybrid"])
def test_a_trial_of_the_live_settings_ranks_as_the_users_search_does(site, way):
    for number in range(4):
        site.write(f"{number}.txt", prose(number, 8))
    trial = bed(site, "copper lantern,0.txt,")

    published = TrialIndex.published(trial).search(way).rankings["q1"]
    made = TrialIndex.made_of(trial, trial.documents, "focused").search(way).rankings["q1"]

    assert made == published
    if way != "fused":
        hits = site.search("copper lantern", mode=way)
        assert [it.chunk_id for it in made[:10]] == [it.chunk_id for it in hits]


def test_a_label_on_any_copy_is_found_by_every_system(site):
    for name in ("a.txt", "copy of a.txt", "second copy of a.txt"):
        site.write(name, "The code is marker.")

    trial = bed(site, "code,copy of a.txt,marker", "second code,a.txt,marker")

    evaluation = evaluate(trial, ["bm25", "late", "fused"])

    assert set(ndcg(evaluation).values()) == {1}


def test_a_querys_time_includes_its_embedding(site, monkeypatch):
    site.write("a.txt", "The code is marker.")
    trial, embed = bed(site, "code,a.txt,marker"), Embedder.queries
    monkeypatch.setattr(Embedder, "queries", lambda *it: time.sleep(0.2) or embed(*it))

    assert evaluate(trial, []).at("passage")["naive"].query_ms >= 200


def test_contextual_retrieval_runs_only_when_named_and_searches_its_notes(site, endpoint):
    for number in range(12):
        site.write(f"{number}.txt", f"Number {number}: {prose(number, 1)[:200]}")
    endpoint.answer = lambda prompt: "About zebras." if "Number 7:" in prompt else "About it."
    trial = bed(site, "zebras,7.txt,Number 7")
    unnamed = [it for it in trial.project.settings.eval.systems if it != "reranked"]
    evaluate(trial, unnamed)
    assert endpoint.requests == []

    evaluation = evaluate(trial, ["contextual", "contextual+bm25"])

    results = evaluation.at("passage")
    assert results["contextual+bm25"].ndcg > max(
        results["contextual"].ndcg, results["naive+bm25"].ndcg
    )
    assert (results["contextual"].llm.calls, results["contextual"].llm.tokens_read) == (12, 1200)
    assert results["contextual"].tokens_encoded > results["naive"].tokens_encoded
    assert results["hybrid"].seconds_encoding > 0


def test_a_misspelt_path_is_an_error(site):
    site.set(eval={"path": "lables.csv"})

    with pytest.raises(UsageError, match=r"eval\.path is .*lables\.csv"):
        testbed.require_labels(site.project)
