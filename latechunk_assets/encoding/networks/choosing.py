"""Picks the fastest code that computes a model rightly, and loads the weights into it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import torch
from torch import Tensor, nn

from latechunk_assets.encoding.layouts.windows import Segment, Window
from latechunk_assets.encoding.models.model_files import Model, load_tokenizer
from latechunk_assets.encoding.models.profiles import is_jina_bert, read_json
from latechunk_assets.encoding.networks.batches import PaddedNetwork
from latechunk_assets.encoding.networks.hardware import Arithmetic, keep_freed_memory, loading
from latechunk_assets.encoding.networks.jina_bert import JinaBert
from latechunk_assets.encoding.networks.modernbert import ModernBert, is_plain_modernbert
from latechunk_assets.encoding.networks.prepacking import prepack
from latechunk_assets.errors import LatechunkError, first_line

# A model's large channels are the same for any text. A fixed one keeps the vectors repeatable.
INT8_SAMPLE = (
    "3.2 Results. By March 2019, 14 of the 220 wells (6%) had run dry, and the council asked "
    'why. "We warned them," said one farmer; nobody had listened.\n\nDie Brücke bleibt zu. '
    "Fees are due within thirty days: see total = price * count, or Table B."
)
LOWEST_SAMPLE_COSINE = 0.95


class Int8Error(LatechunkError):
    """The kernels cannot run on this machine, or they misread this model."""


class Network(Protocol):
    batch_tokens: int

    def batches(self, windows: Sequence[Window], lanes: int) -> Iterator[list[int]]:
        """The numbers of the windows that it would compute together."""

    def __call__(self, windows: Sequence[Window]) -> list[Tensor]:
        """Each window's token states."""


def load_network(model: Model, folder: Path, arithmetic: Arithmetic) -> Network:
    if arithmetic.device.type == "cpu":
        keep_freed_memory()
    if arithmetic.int8:
        return _int8_network(model, folder, arithmetic)
    module = _module(model, folder, arithmetic)
    if arithmetic.device.type == "cpu" and not model.profile.is_modified:
        prepack(module)
    return PaddedNetwork(module, arithmetic, model.profile.context)


@torch.inference_mode()
def _int8_network(model: Model, folder: Path, arithmetic: Arithmetic) -> Network:
    """The kernels are compiled on the user's machine, so they are tried there before any use."""
    exact = replace(arithmetic, dtype=torch.float32)
    module = _module(model, folder, exact)
    network: Network = PaddedNetwork(module, exact, model.profile.context)
    sample = Window.of([Segment(load_tokenizer(folder).model_input(INT8_SAMPLE).ids)])
    assert arithmetic.int8
    try:
        # A search does without the compiler that these import.
        from latechunk_assets.encoding.networks.int8 import measuring_inputs, quantize
        from latechunk_assets.encoding.networks.modernbert_int8 import Int8ModernBert, fits_kernels

        with measuring_inputs(module) as sizes:
            (expected,) = network([sample])
        if isinstance(module, ModernBert) and fits_kernels(module):
            network = Int8ModernBert(module, sizes, arithmetic.int8)
        else:
            quantize(module, sizes, arithmetic.int8)
        cosine = torch.cosine_similarity(network([sample])[0], expected).median()
    except (ImportError, OSError, RuntimeError) as error:
        raise Int8Error(f"int8 cannot run here: {first_line(error)}") from error
    if not cosine > LOWEST_SAMPLE_COSINE:
        raise Int8Error(f"int8 gave a sample's tokens a cosine of {cosine:.2f} to float32")
    return network


def _module(model: Model, folder: Path, arithmetic: Arithmetic) -> nn.Module:
    with loading(folder, arithmetic.device):
        if is_plain_modernbert(folder) and not model.profile.is_modified:
            return ModernBert(folder, arithmetic)
        if is_jina_bert(read_json(folder / "config.json")):
            return JinaBert(folder, arithmetic)
        from latechunk_assets.encoding.networks.stock import StockNetwork  # Seconds of imports.

        return StockNetwork(model, folder, arithmetic)
