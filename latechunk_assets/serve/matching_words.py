"""Finds a query's words in a text, in any form that keyword search takes for the same."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from latechunk_assets.config import Language

# Thai, Lao, Japanese and Chinese have no spaces, so a word may begin anywhere.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_ACCENTS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"
_WORD = rf"(?:[^\W_{_UNSPACED}]|[{_ACCENTS}])+(?:[.,]\d+)*"
# Stemming is slow, so only the words that begin as a wanted one does are stemmed.
_BEGINNING = 2
STEMS_KEPT = 50_000


class MatchingWords:
    def __init__(self, query: str, language: Language) -> None:
        self._language = language
        words = re.findall(_WORD, query)
        telling = [word for word in words if len(word) > 1 and _is_telling(word, language)]
        self._stems = {_stems(word, language) for word in telling or words}
        self._beginnings = {_beginning(word) for word in telling or words}
        unspaced = _tokens(" ".join(re.findall(f"[{_UNSPACED}]+", query)), "icu/split", language)
        self._unspaced = set(unspaced)
        longest_first = sorted(unspaced, key=len, reverse=True)
        self._words = re.compile("|".join([*map(re.escape, longest_first), _WORD]))

    def split(self, text: str) -> Iterator[tuple[str, bool]]:
        """All of a text, in pieces, each with whether it is a word of the query."""
        done = 0
        for word in self._words.finditer(text):
            if self._matches(word[0]):
                yield text[done : word.start()], False
                yield word[0], True
                done = word.end()
        yield text[done:], False

    def _matches(self, word: str) -> bool:
        return word in self._unspaced or (
            _beginning(word) in self._beginnings and _stems(word, self._language) in self._stems
        )


def _beginning(word: str) -> str:
    letters = unicodedata.normalize("NFD", word[: 2 * _BEGINNING].lower())
    return "".join(it for it in letters if not unicodedata.combining(it))[:_BEGINNING]


def _is_telling(word: str, language: Language) -> bool:
    return word.isupper() or bool(_tokens(word, "simple", language, remove_stop_words=True))


@lru_cache(STEMS_KEPT)
def _stems(word: str, language: Language) -> tuple[str, ...]:
    return _tokens(unicodedata.normalize("NFC", word), "simple", language)


def _tokens(
    text: str, splitter: str, language: Language, *, remove_stop_words: bool = False
) -> tuple[str, ...]:
    import lancedb

    tokens = lancedb.tokenize(
        text,
        base_tokenizer=splitter,
        language=language,
        max_token_length=None,
        remove_stop_words=remove_stop_words,
        ascii_folding=splitter == "simple",
    )
    return tuple(token.text for token in tokens)
