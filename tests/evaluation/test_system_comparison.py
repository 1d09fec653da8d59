import io
import json
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

from latechunk_assets.errors import UsageError
from latechunk_assets.evaluation.comparison import Trial, compare, paired_gain
from latechunk_assets.evaluation.labels import Labels, Span
from latechunk_assets.evaluation.metrics import Judge, Passage
from latechunk_assets.evaluation.plots import gain_plot
from latechunk_assets.evaluation.report import html_report
from latechunk_assets.evaluation.result_tables import markdown_table, terminal_table
from latechunk_assets.evaluation.results import Cost, Evaluation
from latechunk_assets.evaluation.systems import Setup
from latechunk_assets.terminal import printable

AWKWARD = "<b>x</b> [red]y[/red] a|b *c* \x1b[32m \ud83d"
RIGHT = Passage("right", "a", 0, 10, "the answer")
WRONG = Passage("wrong", AWKWARD, 0, 10, AWKWARD)
COST = Cost(tokens_encoded=1_234_567, query_ms=12.5)
QUERIES = [f"q{number}" for number in range(40)]


def trial(system, solved, queries=QUERIES):
    rankings = {query: [RIGHT] if query in solved else [WRONG] for query in queries}
    return system, Trial(rankings, COST)


def evaluate(*trials, live, with_spans=QUERIES):
    labels = Labels(
        queries=dict.fromkeys(QUERIES, AWKWARD),
        documents={query: {"a": 1} for query in QUERIES},
        spans={query: [Span("a", 0, 5)] for query in with_spans},
        problems=[AWKWARD] * 12,
    )
    trials = dict([trial("naive", QUERIES[:20]), *trials])
    modes = {"hybrid": "hybrid", "reranked": "hybrid", "bm25": "keyword"}
    method = "focused" if live in modes else live
    setup = Setup(method, modes.get(live, "dense"), rerank=live == "reranked")
    return compare(Judge(labels, [RIGHT, WRONG]), trials, setup, {"model": AWKWARD, "n": 3})


def on_terminal(evaluation):
    console = Console(file=io.StringIO(), width=80, color_system=None)
    console.print(terminal_table(evaluation))
    return console.file.getvalue()


@pytest.fixture(scope="module")
def evaluation():
    return evaluate(
        trial("late", QUERIES[:10]),
        trial("focused", QUERIES[:30]),
        trial("hybrid", QUERIES[2:]),
        trial("reranked", QUERIES, queries=QUERIES[15:35]),
        live="hybrid",
    )


def test_the_interval_is_students_paired_interval_over_shared_queries():
    gain = paired_gain({"a": 0.1, "b": 0.5, "c": 0.2, "d": 1}, {"c": 0.5, "b": 0.7, "a": 0.2})

    margin = 4.302653 * 0.1 / 3**0.5
    assert (gain.low, gain.mean, gain.high) == pytest.approx(
        (0.2 - margin, 0.2, 0.2 + margin), abs=1e-6
    )


def test_one_query_proves_nothing():
    assert paired_gain({"a": 0}, {"a": 1}).direction == "unclear"


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), max_size=20))
def test_swapping_the_systems_mirrors_the_gain(pairs):
    first, second = ({str(n): pair[side] for n, pair in enumerate(pairs)} for side in (0, 1))

    gain, mirrored = paired_gain(first, second), paired_gain(second, first)

    assert -1 <= gain.low <= gain.mean <= gain.high <= 1
    assert (gain.low, gain.high) == pytest.approx((-mirrored.high, -mirrored.low))


@pytest.mark.parametrize(
    ("solved", "phrases"),
    [
        (QUERIES[:30], ["beats naive chunking by 25.0 points"]),
        (
            QUERIES[:10],
            ["loses to naive chunking by 25.0 points", 'set embedding.method = "naive".'],
        ),
        (QUERIES[:21], ["cannot be told apart from naive chunking (+2.5 points"]),
    ],
)
def test_the_verdict_is_plain_whoever_wins(solved, phrases):
    verdict = evaluate(trial("focused", solved), live="focused").verdict

    assert all(phrase in verdict for phrase in phrases), verdict


def test_the_verdict_credits_each_part_with_its_own_gain():
    evaluation = evaluate(
        trial("naive+bm25", QUERIES[:30]),
        trial("naive+head+bm25", QUERIES[:31]),
        trial("fused", QUERIES[:31]),
        trial("hybrid", QUERIES[:38]),
        live="hybrid",
    )

    assert (
        "keywords +25.0; the head +2.5 (may be chance); context in the vectors +0.0; "
        "context in the scoring +17.5. No compared system scores higher."
    ) in evaluation.verdict
    assert "It beats naive chunking with keywords by 20.0 points" in evaluation.verdict
    assert sum(step.gain.mean for step in evaluation.steps) == pytest.approx(0.45)
    assert "What each part adds" in on_terminal(evaluation)


def test_a_part_that_was_not_measured_alone_is_named_with_the_next():
    evaluation = evaluate(trial("naive+bm25", QUERIES), trial("hybrid", QUERIES), live="hybrid")

    assert evaluation.steps[1].part == "the head + context in the vectors + context in the scoring"


@pytest.mark.parametrize(
    ("live", "winner", "advice"),
    [
        ("hybrid", "bm25", ': set search.mode = "keyword".'),
        ("hybrid", "late", ': set embedding.method = "late" and search.mode = "dense".'),
        ("hybrid", "reranked", ": set search.rerank = true."),
        ("reranked", "hybrid", ": set search.rerank = false."),
        ("focused", "hybrid", ': set search.mode = "hybrid".'),
        ("hybrid", "contextual+bm25", "."),
    ],
)
def test_the_verdict_says_what_beats_the_live_search_and_how_to_get_it(live, winner, advice):
    verdict = evaluate(trial(live, QUERIES[:30]), trial(winner, QUERIES), live=live).verdict

    assert f"{winner} beats your search by 25.0 points" in verdict
    assert verdict.endswith(f"){advice}")


def test_a_lead_that_may_be_chance_is_not_recommended():
    trials = trial("hybrid", QUERIES[:30]), trial("bm25", QUERIES[:31])

    verdict = evaluate(*trials, live="hybrid").verdict

    assert "bm25 is ahead by 2.5 points, which may be chance" in verdict
    assert "search.mode" not in verdict


def test_a_small_sample_is_called_one():
    verdict = evaluate(trial("reranked", QUERIES, QUERIES[15:25]), live="reranked").verdict

    assert "on a sample of 10 queries" in verdict
    assert "take this as a hint" in verdict


def test_a_sample_is_compared_on_its_own_queries_and_every_output_says_so(evaluation):
    reranked = evaluation.summary()["metrics"]["reranked"]["passage"]

    assert (reranked["queries"], reranked["sampled"]) == (20, True)
    assert reranked["gain"]["mean"] == pytest.approx(0.75)
    for render in (on_terminal, markdown_table, html_report):
        assert "a sample of 20 queries, where naive scores 25.0" in render(evaluation)
    assert "a sample of 20 queries" in gain_plot(evaluation)


def test_the_biggest_changes_show_each_sides_top_passage(evaluation):
    assert [change.query_id for change in evaluation.lost] == ["q0", "q1"]
    assert [change.query_id for change in evaluation.gained] == QUERIES[20:25]
    best = evaluation.gained[0]
    assert (best.live.top.text, best.live.top.relevant) == ("the answer", True)
    assert not best.baseline.top.relevant


def test_a_lost_query_shows_its_answer_and_where_each_side_ranks_it():
    late = Trial({query: [WRONG, WRONG, RIGHT] for query in QUERIES}, COST)

    evaluation = evaluate(("late", late), live="late")

    lost = evaluation.lost[0]
    assert (lost.answers[0].text, lost.baseline.rank, lost.live.rank) == ("the a", 1, 3)
    assert "the answer is at rank 3" in html_report(evaluation)


@pytest.mark.parametrize(
    ("with_spans", "level", "headline"), [(QUERIES[:20], "passage", 1), ([], "document", 0.75)]
)
def test_the_headline_is_by_passage_when_there_are_spans(with_spans, level, headline):
    evaluation = evaluate(trial("late", QUERIES[:30]), live="late", with_spans=with_spans)

    assert (evaluation.level, evaluation.headline) == (level, headline)


def test_a_live_system_without_queries_is_refused():
    with pytest.raises(UsageError, match="No labelled query"):
        evaluate(trial("reranked", [], queries=[]), live="reranked")


def test_an_evaluation_survives_json(evaluation):
    assert Evaluation.model_validate_json(evaluation.model_dump_json()) == evaluation
    assert json.loads(json.dumps(evaluation.summary())) == evaluation.summary()


def test_history_rows_are_flat_and_alike(evaluation):
    rows = evaluation.rows()

    assert len({(row["system"], row["level"]) for row in rows}) == len(rows) == 10
    assert len({tuple(row) for row in rows}) == 1
    assert [row["ndcg_at_10"] for row in rows if row["live"]] == [0.95, 0.95]


def test_the_terminal_keeps_each_system_on_one_line_and_text_as_text(evaluation):
    output = on_terminal(evaluation)

    assert re.search(
        r"hybrid \(live\) +95.0 +\+45.0 +\+\S+ to \+\S+ +95.0 +95.0 +95.0% +5.0%", output
    )
    assert "- <b>x</b> [red]y[/red]" in output
    assert "and 2 more" in output
    assert "\x1b" not in output


def test_markdown_keeps_text_as_text(evaluation):
    assert r"- \<b\>x\</b\> \[red\]y\[/red\] a\|b \*c\*" in markdown_table(evaluation)


def test_the_report_keeps_text_as_text_and_links_to_nothing(evaluation):
    page = html_report(evaluation, history=[(AWKWARD, 0.5)]).encode().decode()

    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert "<b>x" not in page
    assert "\x1b" not in page
    assert page.count("<svg") == 2
    assert re.findall(r'(?:src|href)="([^"]*)"', page) == ["data:,"]


def test_the_plot_places_systems_by_their_gain(evaluation):
    dots = ElementTree.fromstring(gain_plot(evaluation)).findall(".//{*}circle")

    reranked, hybrid, focused, late = (float(dot.get("cx").removesuffix("%")) for dot in dots)
    assert 0 < late < focused < hybrid < reranked < 100


@pytest.mark.parametrize("others", [[], [("bm25", Trial({"q0": []}, COST))]])
def test_every_output_copes_with_next_to_nothing(others):
    evaluation = evaluate(*others, live=others[0][0] if others else "naive")

    assert "By passage, 40 queries" in on_terminal(evaluation)
    assert "By passage, 40 queries" in markdown_table(evaluation)
    assert "Trend" in html_report(evaluation, [("before", evaluation.headline)])
    assert ElementTree.fromstring(gain_plot(evaluation)).tag.endswith("svg")


def test_printable_keeps_layout_and_scripts_but_no_control_codes():
    assert (
        printable("a\r\n\tb\x1b[0m\x9b\u202e 中文 👩‍💻") == "a\n\tb\ufffd[0m\ufffd\ufffd 中文 👩‍💻"
    )
