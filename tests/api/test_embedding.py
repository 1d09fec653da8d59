import numpy as np
import pytest
from support import prose

from latechunk import Index, UsageError, embed_chunks, embed_query


@pytest.mark.parametrize("method", ["focused", "late", "naive"])
def test_chunks_and_vectors_are_those_of_a_project(site, tiny_model, method):
    text = f"🦓 {prose(0, 8)}"
    site.write_rows("rows.jsonl", [{"_id": "a", "title": "Zebras", "text": text}])
    site.set(embedding={"method": method}, chunker={"max_tokens": 48})
    site.update()
    rows, model = site.exported(), {"model": tiny_model, "precision": "float32"}
    chunks, vectors = embed_chunks(text, title="Zebras", method=method, max_tokens=48, **model)
    assert [(it.start, it.end, it.text) for it in chunks] == [
        (row["start"], row["end"], row["text"]) for row in rows
    ]
    assert np.allclose(vectors, [row["vector"] for row in rows], atol=1e-4)
    assert np.allclose(embed_query("zebra", **model), Index(site.folder).embed_query("zebra"))


def test_odd_texts(tiny_model):
    chunks, vectors = embed_chunks(" \n", model=tiny_model)
    assert (chunks, vectors.shape) == ([], (0, 32))
    chunks, vectors = embed_chunks("Half a pair: \ud83e.", model=tiny_model)
    assert (chunks[0].text, vectors.shape) == ("Half a pair: \ud83e.", (1, 32))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "early"}, "method cannot be 'early'"),
        ({"precision": "int4"}, "precision cannot be 'int4'"),
        ({"max_tokens": 1}, "max_tokens cannot be 1"),
        ({"max_tokens": 5000}, "too few for the focused method"),
    ],
)
def test_wrong_options_name_their_cause(tiny_model, options, cause):
    with pytest.raises(UsageError, match=cause):
        embed_chunks("Zebra.", model=tiny_model, **options)
