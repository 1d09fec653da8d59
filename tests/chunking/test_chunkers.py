import random
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import paragraph, prose

from latechunk_assets.chunking import tokens
from latechunk_assets.chunking.chunkers import chunk_text
from latechunk_assets.chunking.edges import split_by_rank
from latechunk_assets.config import DEFAULT_RERANKER, ChunkerSettings
from latechunk_assets.documents.document import Section
from latechunk_assets.encoding.models.model_files import hub_model_folder, load_tokenizer

STRATEGIES = ["sentence", "fixed"]
AWKWARD = [
    "[SEP]",
    "\n\n",
    "\n",
    ". ",
    " ",
    "你好。",
    "👩‍👩‍👧",
    "e\u0301",
    "\x00",
    "\u200b",
    "a | b\n",
    "Word",
]
TEXTS = st.lists(st.text(max_size=30) | st.sampled_from(AWKWARD), max_size=40).map("".join)


@pytest.fixture(scope="module", params=["byte pairs", "word pieces"])
def any_tokenizer(request, tokenizer):
    if request.param == "byte pairs":
        return tokenizer
    return load_tokenizer(hub_model_folder(DEFAULT_RERANKER, None, weights=False))


def cut(text, tokenizer, strategy="sentence", limit=128, sections=None):
    chunker = ChunkerSettings(strategy=strategy, max_tokens=limit)
    return chunk_text(text, sections or [Section(0, len(text))], tokenizer, chunker)


def texts(text, *arguments, **options):
    return [text[chunk.start : chunk.end] for chunk in cut(text, *arguments, **options)]


def assert_sound(text, tokenizer, strategy, limit):
    chunks = cut(text, tokenizer, strategy, limit)
    pieces = [text[chunk.start : chunk.end] for chunk in chunks]
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(first.end <= second.start for first, second in pairwise(chunks))
    assert all(piece and piece == piece.strip() for piece in pieces)
    assert all(tokenizer.count(piece) <= limit for piece in pieces)
    assert all(chunk.token_end - chunk.token_start <= limit for chunk in chunks)


@pytest.mark.parametrize("strategy", STRATEGIES)
@settings(max_examples=150)
@given(text=TEXTS, limit=st.integers(16, 48))
def test_no_text_is_lost_and_no_chunk_is_too_long(any_tokenizer, strategy, text, limit):
    assert_sound(text, any_tokenizer, strategy, limit)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(
    "text",
    [
        "A full sentence. And a tail with no stop",
        "没有空格也没有句号" * 200,
        "QUJD" * 5_000,
        "😀" * 500,
        "before" + "\n" * 5_000 + "after",
        "a" + "\u0301" * 2_000,
    ],
    ids=["tail", "chinese", "blob", "emoji", "blank lines", "combining marks"],
)
def test_awkward_texts(any_tokenizer, strategy, text):
    assert_sound(text, any_tokenizer, strategy, 32)


def test_token_spans_do_not_drift(tokenizer):
    text = prose(0, 60)
    offsets = tokenizer.offsets(text)
    for chunk in cut(text, tokenizer):
        start, end = offsets.starts[chunk.token_start], offsets.ends[chunk.token_end - 1]
        assert text[start:end].strip() == text[chunk.start : chunk.end]


def test_tokenizing_in_blocks_gives_the_same_offsets(tokenizer, monkeypatch):
    text = prose(1, 30)
    whole = tokenizer.offsets(text)
    monkeypatch.setattr(tokens, "BLOCK_CHARACTERS", 300)
    assert tokenizer.offsets(text).ends.tolist() == whole.ends.tolist()


def test_a_spelled_out_special_token_is_text(tokenizer):
    ids = tokenizer.model_input("before [SEP] after [CLS]").ids.tolist()
    assert (ids.count(ids[0]), ids.count(ids[-1])) == (1, 1)


def test_chunks_end_at_sentences_also_in_chinese(tokenizer):
    assert all(piece.endswith(".") for piece in texts(prose(2, 30), tokenizer, limit=40))
    chinese = texts("今天的天气非常好。我们一起去公园散步。" * 20, tokenizer, limit=60)
    assert all(piece.endswith("。") for piece in chinese)


def test_a_paragraph_edge_is_preferred_to_a_fuller_chunk(tokenizer):
    first, second = ("One short line is here. " * count for count in (7, 8))
    assert texts(f"{first}\n\n{second}", tokenizer, limit=64) == [first.strip(), second.strip()]


def test_table_rows_stay_whole(tokenizer):
    rows = [f"Item {number} | It is red. It is round. | {number}.50" for number in range(40)]
    pieces = texts("\n".join(rows), tokenizer, limit=50)
    assert [row for piece in pieces for row in piece.split("\n")] == rows


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_no_chunk_crosses_a_section(tokenizer, strategy):
    sections = [Section(0, 5, ("A",)), Section(5, 9, ("B",))]
    chunks = cut("One. Two.", tokenizer, strategy, sections=sections)
    assert [(it.start, it.end, it.headings) for it in chunks] == [(0, 4, ("A",)), (5, 9, ("B",))]


def test_fixed_chunks_are_full(tokenizer):
    chunks = cut("the cat sat on a mat " * 100, tokenizer, "fixed", 50)
    assert {chunk.token_end - chunk.token_start for chunk in chunks} == {50}


@pytest.mark.parametrize("seed", range(5))
def test_an_insertion_leaves_distant_chunks_alone(tokenizer, seed):
    # Paragraphs of one size are the worst case: packing from the left never falls back in step.
    paragraphs = [
        f"Clause {number + 100} says that " + "a word " * 26 + "ends." for number in range(400)
    ]
    before = set(texts("\n\n".join(paragraphs), tokenizer))
    paragraphs.insert(20 + seed * 7, paragraph(random.Random(seed)))
    assert len(set(texts("\n\n".join(paragraphs), tokenizer)) - before) <= 20


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 3)), max_size=60), st.integers(1, 99))
def test_runs_keep_every_piece_in_order_and_within_the_limit(pieces, limit):
    ends = [sum(size for size, _ in pieces[: number + 1]) for number in range(len(pieces))]
    starts = [0, *ends][:-1]
    runs = list(split_by_rank(starts, ends, [rank for _, rank in pieces], limit))
    assert [number for run in runs for number in run] == list(range(len(pieces)))
    assert all(len(run) == 1 or ends[run[-1]] - starts[run[0]] <= limit for run in runs)
