import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from workbench import ESSAY, Bench

from latechunk_assets.arrays import unit_length
from latechunk_assets.encoding import token_codes
from latechunk_assets.encoding.networks.readout import Readout


@settings(max_examples=20)
@given(st.integers(0, 2**31), st.sampled_from([32, 384, 768]))
def test_codes_give_each_chunks_best_cosine(seed, dimensions):
    rng, planes = np.random.default_rng(seed), token_codes.planes(dimensions)
    chunks = [unit_length(rng.standard_normal((size, dimensions))) for size in (4, 0, 1, 3)]
    query = unit_length(np.stack([chunks[0][1], chunks[2][0] + chunks[3][2]]))
    codes = [token_codes.pack(chunk @ planes > 0) for chunk in chunks]
    found = token_codes.best_matches(query @ planes, codes)
    expected = [(chunk @ query.T).max(axis=0) if len(chunk) else [0, 0] for chunk in chunks]
    assert found == pytest.approx(np.array(expected), abs=0.25)
    assert found[0, 0] == pytest.approx(1)


def test_the_planes_of_stored_codes_stay_where_they_are():
    sides = np.ones((1, 768)) @ token_codes.planes(768) > 0
    assert token_codes.pack(sides)[:8].hex() == "c90c93df85cfa3cc"


@pytest.mark.parametrize("method", ["focused", "late", "naive"])
def test_a_chunk_has_a_code_for_each_of_its_own_tokens(tiny_model, method):
    bench = Bench(tiny_model)
    chunks, windows = bench.lay_out(method, ESSAY, "A title")
    made = {}
    for batch in bench.encoder.encode_in_batches(
        windows, Readout(bench.encoder, bench.layouts).chunks
    ):
        made |= batch
    counts = [len(it) / token_codes.BYTES for at in sorted(made) for it in made[at].codes]
    assert counts == pytest.approx([it.token_end - it.token_start for it in chunks], abs=2)
