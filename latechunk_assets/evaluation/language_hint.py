"""Notice when most of an index is in a language that its settings are not for."""

import random
import re
from collections import Counter

import chardet

from latechunk_assets.encoding.models.profiles import MULTILINGUAL_MODEL, reads_only_english
from latechunk_assets.project import Project
from latechunk_assets.store.lance_table import open_version
from latechunk_assets.store.records import Generation

CHUNKS_SAMPLED = 60
# Of words. With fewer, as in a table of figures, a guess is worth nothing.
FEWEST_BYTES = 40
MOSTLY = 0.75
STEMMED = {
    "ar": "Arabic", "da": "Danish", "de": "German", "el": "Greek", "es": "Spanish",
    "fi": "Finnish", "fr": "French", "hu": "Hungarian", "it": "Italian", "nl": "Dutch",
    "no": "Norwegian", "pt": "Portuguese", "ro": "Romanian", "ru": "Russian", "sv": "Swedish",
    "ta": "Tamil", "tr": "Turkish",
}  # fmt: skip


def language_hint(project: Project, generation: Generation) -> str | None:
    """What to tell the user, if anything. It reads the same few chunks however large the index."""
    table, recipe = open_version(project.state, generation.vectors), generation.recipe
    rows = random.Random(0).sample(range(generation.chunks), min(generation.chunks, CHUNKS_SAMPLED))
    texts = table.take_offsets(rows).select(["text"]).to_arrow()["text"].to_pylist() if rows else []
    return advice(texts, recipe.model.name, recipe.language)


def advice(texts: list[str], model: str, stemmed_as: str) -> str | None:
    sizes: Counter[str] = Counter()
    for text in texts:
        words = _words(text)
        if len(words) >= FEWEST_BYTES and (code := chardet.detect(words)["language"]):
            sizes[code] += len(words)
    if sizes["en"] >= sizes.total() / 2:
        return None
    [(code, size)] = sizes.most_common(1)
    name = STEMMED.get(code) if size > sizes.total() / 2 else None
    settings = []
    if is_wrong_model := reads_only_english(model):
        settings.append(f'model.name = "{MULTILINGUAL_MODEL}"')
    if name and name != stemmed_as:
        settings.append(f'search.language = "{name}"')
    if not settings:
        return None
    finding = f"seems to be {name}" if name else "is not English"
    cause = f", and {model} knows only English" if is_wrong_model else ""
    return f"Most of the text {finding}{cause}. For better hits, set {' and '.join(settings)}."


def _words(text: str) -> bytes:
    """chardet trusts unusual letters most, so a few foreign names would decide for a chunk."""
    words = re.findall(r"[^\W\d_]+", text)
    plain, every = " ".join(filter(str.isascii, words)), " ".join(words)
    return (plain if len(plain) >= MOSTLY * len(every) else every).encode()
