"""One peer's time to encode a sample, with its model loaded and warm. indexing.py runs this.

It imports nothing of latechunk, because some peers need older libraries than ours.
"""

import json
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch

CHUNK_TOKENS, CONTEXT = 128, 8192


def sentence_transformers(model: str, prompt: str, **options):
    """Naive chunks, all in one call, which lets it sort them by length."""
    from sentence_transformers import SentenceTransformer

    network = SentenceTransformer(model, **options)
    return lambda documents: network.encode(
        [chunk for each in documents for chunk in each["chunks"]], prompt=prompt
    )


def exported(model: str, prompt: str, backend: str, int8: bool = False, **settings):
    """Converting a model takes a minute, so the result is kept in the peers' environment."""
    from sentence_transformers import SentenceTransformer

    folder = Path(sys.prefix, "exports", f"{Path(model).name}-{backend}{'-int8' * int8}")
    if not folder.is_dir():
        options = {"load_in_8bit": True} if int8 else {}
        SentenceTransformer(model, backend=backend, model_kwargs=options).save(str(folder))
    return sentence_transformers(str(folder), prompt, backend=backend, model_kwargs=settings)


def chonkie(model: str, prompt: str):
    from chonkie import LateChunker

    chunker = LateChunker(embedding_model=model, chunk_size=CHUNK_TOKENS)
    return lambda documents: [chunker.chunk(each["text"]) for each in documents]


def transformers(model: str, prompt: str):
    """The textbook recipe: a pass for each context's worth of text, and a mean for each chunk."""
    from transformers import AutoModel, AutoTokenizer

    network, tokenizer = (
        AutoModel.from_pretrained(model).float(),
        AutoTokenizer.from_pretrained(model),
    )

    @torch.inference_mode()
    def embed(text: str) -> list[torch.Tensor]:
        ids = tokenizer(prompt + text, return_tensors="pt")["input_ids"]
        states = torch.cat([network(part)[0][0] for part in ids.split(CONTEXT, dim=1)])
        return [chunk.mean(dim=0) for chunk in states.split(CHUNK_TOKENS)]

    return lambda documents: [embed(each["text"]) for each in documents]


PEERS = {
    "float32": partial(sentence_transformers, model_kwargs={"dtype": torch.float32}),
    "bfloat16": partial(sentence_transformers, model_kwargs={"dtype": torch.bfloat16}),
    "onnx": partial(exported, backend="onnx"),
    "openvino": partial(exported, backend="openvino"),
    "openvino-int8": partial(exported, backend="openvino", int8=True),
    "chonkie": chonkie,
    "transformers": transformers,
}

if __name__ == "__main__":
    peer, model, prompt, sample = sys.argv[1:]
    encode = PEERS[peer](model, prompt)
    warm_up = "A few words to warm up. " * 20
    encode([{"text": warm_up, "chunks": [warm_up] * 4}])
    documents = json.loads(Path(sample).read_bytes())
    started = time.perf_counter()
    vectors = encode(documents)
    seconds = time.perf_counter() - started
    if isinstance(vectors, np.ndarray):
        np.save(Path(sample).with_name(f"{peer}.npy"), vectors)
    print(json.dumps({"seconds": seconds}))
