"""A first CSV of labels, whose questions a language model writes about sampled sentences.

The model is not asked for the quote, so even a small one cannot invent an answer.
"""

import csv
import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sentencex import segment

from latechunk_assets.documents.sections import page_at
from latechunk_assets.errors import LatechunkError, UsageError
from latechunk_assets.evaluation.labels import MODEL_LABELLED
from latechunk_assets.evaluation.llm import Prompt, ask, require_llm
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.project import Project
from latechunk_assets.store.document_rows import ChunkedDocument, generation_documents
from latechunk_assets.store.llm_replies import replies_folder
from latechunk_assets.store.records import Generation
from latechunk_assets.store.tables import read_rows

COLUMNS = ("question", "document", "quote", "page", "origin")
FEWEST_TOKENS = 16
OPENING_CHARACTERS = 500
INSTRUCTION = (
    "Write one question that this sentence answers, in its language. The person who asks has many "
    "documents and has not read this one, so name whom or what the question is about, and use "
    "other words than the sentence does. Reply with the question alone."
)
QUESTION = re.compile(r"[^\W_][^?？؟]{3,400}[?？؟]")
PREAMBLE = re.compile(r"^[^:?？؟]{0,80}question[^:?]{0,80}:", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Answer:
    doc_id: str
    quote: str
    page: int | None
    prompt: Prompt


def write_starter_labels(project: Project, file: Path, count: int) -> int:
    """Return how many questions the file has. Replies that hold none are left out."""
    require_llm(project.settings.llm)
    if file.exists():
        raise UsageError(f"{file} exists already. Name another file, or delete it first.")
    if not (answers := list(_sample(project, project.generations.require_live(), count))):
        raise UsageError("The index has no passage long enough to ask about. Add documents.")
    replies = ask(project, [answer.prompt for answer in answers], "Writing questions")
    origin = f"{MODEL_LABELLED} ({project.settings.llm.model})"
    rows = [
        (question[0], _path(answer.doc_id), _words(answer.quote), answer.page, origin)
        for answer, reply in zip(answers, replies, strict=True)
        if (question := QUESTION.search(PREAMBLE.sub("", reply.text)))
    ]
    if not rows:
        raise LatechunkError("None of the model's replies is a question. Choose another llm.model.")
    file.parent.mkdir(parents=True, exist_ok=True)
    # Excel takes a file without a byte order mark for the local code page.
    with file.open("x", encoding="utf-8-sig", newline="") as output:
        csv.writer(output).writerows([COLUMNS, *rows])
    return len(rows)


def _sample(project: Project, generation: Generation, count: int) -> Iterator[_Answer]:
    """From chunks in a fixed random order, so that a larger count pays only for the new ones."""
    columns = ["chunk_id", "doc_id", "token_start", "token_end"]
    chunks = (
        (row["chunk_id"], row["doc_id"])
        for shard in generation.shards.values()
        for row in read_rows(project.state, shard.token_spans.table, columns)
        if row["token_end"] - row["token_start"] >= FEWEST_TOKENS
    )
    chosen = dict(heapq.nsmallest(count, chunks, key=fingerprint))
    for source in generation_documents(project.state, generation, set(chosen.values())):
        for row in source.chunk_rows:
            if row["chunk_id"] in chosen:
                yield _answer(source, row["start"], row["end"])


def _answer(source: ChunkedDocument, start: int, end: int) -> _Answer:
    document = source.document
    passage = document.text[start:end]
    # A whole chunk as the answer would favour today's chunk size in `tune`.
    quote = max((sentence.strip() for sentence in segment("en", passage)), key=len)
    parts = (
        f"Document: {document.title or document.doc_id}\n\n",
        f"It begins:\n{document.text[: min(start, OPENING_CHARACTERS)]}\n\n" if start else "",
        f"A passage from it:\n{passage}\n\nA sentence from that passage:\n{quote}\n\n",
        INSTRUCTION,
    )
    page = page_at(document, start + max(passage.find(quote), 0))
    prompt = Prompt(replies_folder(document.doc_id, document.text), parts)
    return _Answer(document.doc_id, quote, page, prompt)


def _words(quote: str) -> str:
    """From its first letter or digit, since a spreadsheet would run what begins with = or @."""
    return re.sub(r"^[\W_]+", "", " ".join(quote.split()))


def _path(doc_id: str) -> str:
    return f"./{doc_id}" if doc_id.lstrip().startswith(tuple("=+-@")) else doc_id
