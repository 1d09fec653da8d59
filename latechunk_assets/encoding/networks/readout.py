"""From the network's token states to what is stored of a chunk, or searched with for a query."""

from functools import lru_cache

import torch
from torch import Tensor
from torch.nn.functional import normalize

from latechunk_assets.arrays import Floats
from latechunk_assets.encoding import token_codes
from latechunk_assets.encoding.encoded import Encoded
from latechunk_assets.encoding.layouts.methods import Layouts
from latechunk_assets.encoding.layouts.windows import Window
from latechunk_assets.encoding.networks.encoder import Encoder, pool

# Codes rest on these words. Raise `token_codes.VERSION` with any change to them.
UNRELATED_TEXTS = (
    "The tenant must give sixty days' notice in writing.",
    "Cells were washed twice and stained overnight.",
    "Once there was a fox who lived by a river.",
    "Okay, so what should we do about the budget?",
    "Net sales rose 4% to $312 million in 2021.",
    "To install it, open a terminal and run the script.",
    "The city was founded by Romans, on a hill.",
    "Why does bread rise when it is baked?",
)


class Readout:
    def __init__(self, encoder: Encoder, layouts: Layouts) -> None:
        self._encoder = encoder
        planes = token_codes.planes(layouts.profile.dimensions)
        self._planes = torch.from_numpy(planes).to(encoder.arithmetic.device)
        # Some models' token vectors all point much the same way. Codes hold what sets them apart.
        windows = list(map(layouts.query, UNRELATED_TEXTS))
        batches = encoder.encode_in_batches(windows, _own_tokens)
        self._centre = torch.cat([it for batch in batches for [it] in batch.values()]).mean(dim=0)

    def chunks(self, window: Window, states: Tensor) -> Encoded:
        sides = (self._projected(tokens) > 0 for tokens in _own_tokens(window, states))
        codes = [token_codes.pack(each.cpu().numpy()) for each in sides]
        return Encoded(pool(window, states), codes, str(self._encoder.arithmetic))

    def query(self, window: Window, states: Tensor) -> tuple[Floats, Floats]:
        """Its vector, and its tokens."""
        [tokens] = _own_tokens(window, states)
        return pool(window, states)[0], self._projected(tokens).cpu().numpy()

    def _projected(self, tokens: Tensor) -> Tensor:
        return (tokens - self._centre) @ self._planes


def _own_tokens(window: Window, states: Tensor) -> list[Tensor]:
    return [normalize(states[start:end].float()) for start, end in window.owns.tolist()]


load_readout = lru_cache(maxsize=2)(Readout)
