"""A model with its layouts and encoder, outside any project."""

import numpy as np
import torch
from support import DATA
from transformers import AutoModel, AutoTokenizer

from latechunk_assets.arrays import unit_length
from latechunk_assets.config import ChunkerSettings, ModelSettings
from latechunk_assets.documents.document import Document
from latechunk_assets.encoding.layouts.methods import Layouts
from latechunk_assets.encoding.models.model_files import load_tokenizer, open_model
from latechunk_assets.encoding.networks.encoder import load_encoder
from latechunk_assets.store.document_rows import chunk_document

ESSAY = (DATA / "documents/research/street-tree-watering.md").read_text()[:2500]


class Bench:
    def __init__(self, name, precision="float32", **overrides):
        self.model, self.folder = open_model(ModelSettings(name=str(name), **overrides))
        self.layouts = Layouts(load_tokenizer(self.folder), self.model.profile)
        self.encoder = load_encoder(self.model, self.folder, precision)

    def lay_out(self, method, text, title="", headings=(), size=64):
        document = Document("a", text, title, headings)
        chunker = ChunkerSettings(max_tokens=size)
        chunks = chunk_document(document, "a", self.layouts.tokenizer, chunker).chunks
        return chunks, list(self.layouts.windows(method, title, text, chunks))

    def embed(self, *arguments, **options):
        chunks, windows = self.lay_out(*arguments, **options)
        return chunks, np.concatenate(self.encoder.encode(windows))

    def read(self, window):
        return AutoTokenizer.from_pretrained(self.folder).decode(window.ids)

    def stock_states(self, text, network=None):
        network = network or AutoModel.from_pretrained(self.folder, dtype=torch.float32)
        read = AutoTokenizer.from_pretrained(self.folder)(text, return_offsets_mapping=True)
        with torch.no_grad():
            states = network(input_ids=torch.tensor([read["input_ids"]]))[0][0]
        return states.numpy(), np.array(read["offset_mapping"])


def worst_cosine(first, second):
    return (unit_length(np.array(first)) * unit_length(np.array(second))).sum(axis=1).min()
