"""Where a model runs, and what to say when that device fails."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from latechunk_assets.errors import LatechunkError, UsageError, first_line

CPU = torch.device("cpu")
_WAY_OUT = 'Choose another model.device, such as "cpu".'


def choose_device(name: str) -> torch.device:
    """`auto` is the accelerator, if there is one and it works."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name != "auto":
        device = torch.device(name)
        if device.type in ("cpu", "meta"):
            return device
        count = torch.accelerator.device_count() if accelerator == torch.device(device.type) else 0
        if (device.index or 0) >= count:
            raise UsageError(
                f"PyTorch {torch.__version__} finds no {name} on this machine. {_WAY_OUT}"
            )
        return _tried(device)
    try:
        return CPU if accelerator is None else _tried(accelerator)
    except LatechunkError as error:
        logging.getLogger("latechunk").warning("The model runs on the processor: %s", error)
        return CPU


def _tried(device: torch.device) -> torch.device:
    """A card that is too old for PyTorch's build passes for available until it has to compute."""
    with blaming(device):
        ones = torch.ones(8, 8, device=device)
        (ones @ ones).cpu()
    return device


@contextmanager
def blaming(device: torch.device) -> Iterator[None]:
    """Put this around work on a device, so that its failures name it."""
    try:
        yield
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise LatechunkError(
                f"{device} has too little free memory for the model. "
                "Free some, lower model.context, or choose another model.device."
            ) from error
        if device == CPU:
            raise
        raise LatechunkError(f"{device} failed ({first_line(error)}). {_WAY_OUT}") from error


def attention_for(device: torch.device) -> AbstractContextManager[object]:
    """cuDNN's attention builds a plan for each new shape, and nearly all of our shapes are new."""
    others = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    return sdpa_kernel(others) if device.type == "cuda" else nullcontext()


def is_device_failure(error: Exception) -> bool:
    return isinstance(error, torch.AcceleratorError) or is_out_of_memory(error)


def is_out_of_memory(error: Exception) -> bool:
    """Only CUDA has a type for it. The other words are those of MPS and of the processor."""
    words = ("out of memory", "Invalid buffer size", "can't allocate memory")
    return isinstance(error, torch.OutOfMemoryError) or any(it in str(error) for it in words)
