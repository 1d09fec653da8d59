"""Where and in which precision a model runs. Neither is part of a vector's identity."""

from pathlib import Path
from typing import Any

import torch
from transformers.utils import logging as transformers_logging

from latechunk_assets.config import Precision
from latechunk_assets.errors import LatechunkError


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def choose_dtype(precision: Precision, device: torch.device) -> torch.dtype:
    """bfloat16 is several times as fast where the hardware has it, and far slower where not."""
    if precision != "auto":
        dtype: torch.dtype = getattr(torch, precision)
        return dtype
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        features = torch.cpu.get_capabilities()
        native = device.type == "cpu" and any(map(features.get, ("avx512_bf16", "amx_bf16")))
    return torch.bfloat16 if native else torch.float32


def load_network(
    auto_class: Any, folder: Path, precision: Precision, *, remote_code: bool = False
) -> Any:
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    device = best_device()
    try:
        network = auto_class.from_pretrained(
            folder, dtype=choose_dtype(precision, device), trust_remote_code=remote_code
        )
    except Exception as error:  # Each file format and each architecture fails in its own way.
        cause = str(error).partition("\n")[0]
        raise LatechunkError(
            f"Cannot load the model in {folder}: {cause} Check that its files are whole."
        ) from error
    return network.to(device).eval()
