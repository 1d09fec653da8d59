"""Reads text from pictures, if the extra `ocr` is installed. Importing this loads none of it."""

from functools import cache
from importlib.util import find_spec

HOW_TO_INSTALL = "install OCR with: pip install '.[ocr]' in latechunk's folder"


@cache
def is_installed() -> bool:
    return all(map(find_spec, ("rapidocr", "onnxruntime")))
