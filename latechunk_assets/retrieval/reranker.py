"""A cross-encoder, which reads a query and a passage together."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from latechunk_assets.arrays import Floats
from latechunk_assets.config import Precision
from latechunk_assets.encoding.models.model_files import hub_model_folder, is_folder
from latechunk_assets.encoding.networks.devices import attention_for, blaming
from latechunk_assets.encoding.networks.hardware import choose_arithmetic, loading
from latechunk_assets.encoding.networks.stock import load_pretrained
from latechunk_assets.errors import UsageError

# A processor is fastest while a batch stays in its cache. An accelerator wants few calls.
CPU_PAIRS, ACCELERATOR_PAIRS = 5, 64


class Reranker:
    def __init__(self, name: str, precision: Precision, device: str = "auto") -> None:
        folder = Path(name) if is_folder(name) else hub_model_folder(name, None, weights=True)
        arithmetic = choose_arithmetic(precision, device)
        with loading(folder, arithmetic.device):
            self._network = load_pretrained(AutoModelForSequenceClassification, folder, arithmetic)
        config = self._network.config
        if config.num_labels != 1:
            raise UsageError(f"{name} is not a cross-encoder. Choose another search.reranker.")
        self._tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
        self._context = min(self._tokenizer.model_max_length, config.max_position_embeddings)
        self._lock = threading.Lock()

    def scores(self, query: str, passages: Sequence[str]) -> Floats:
        scores = np.empty(len(passages), dtype=np.float32)
        by_length = iter(np.argsort([len(passage) for passage in passages]).tolist())
        device = self._network.device
        pairs_in_a_batch = CPU_PAIRS if device.type == "cpu" else ACCELERATOR_PAIRS
        with self._lock, torch.inference_mode(), blaming(device), attention_for(device):
            while batch := list(islice(by_length, pairs_in_a_batch)):
                pairs = self._tokenizer(
                    [query] * len(batch),
                    [passages[number] for number in batch],
                    padding=True,
                    truncation=True,
                    max_length=self._context,
                    return_tensors="pt",
                )
                logits = self._network(**pairs.to(device)).logits
                scores[batch] = logits[:, 0].float().cpu().numpy()
        return scores


load_reranker = lru_cache(maxsize=1)(Reranker)
