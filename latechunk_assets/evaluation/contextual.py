"""Contextual Retrieval: a language model writes a note that situates each chunk."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from latechunk_assets.evaluation.llm import Prompt, ask
from latechunk_assets.evaluation.results import LlmUse
from latechunk_assets.evaluation.testbed import Testbed
from latechunk_assets.project import Project
from latechunk_assets.store.document_rows import ChunkedDocument
from latechunk_assets.store.llm_replies import Reply, replies_folder
from latechunk_assets.store.tables import Row

NOTE_TOKENS = 128
OPENING_SHARE = 1 / 8
INSTRUCTION = (
    "Someone who finds this passage by a search will not see the rest of the document. In one or "
    "two sentences, in the passage's language, say which document it is from, and whom and what "
    "it is about. Reply with those sentences alone."
)


def with_notes(testbed: Testbed) -> tuple[list[ChunkedDocument], LlmUse]:
    """A note joins its chunk as a table's header does: for the model and the keywords alike."""
    documents, clip = testbed.originals(testbed.documents), testbed.embedder.layouts.tokenizer.clip
    replies = situating_notes(testbed.project, documents)
    notes = (clip(reply.text, NOTE_TOKENS) for reply in replies)

    def noted(row: Row) -> Row:
        return row | {"table_header": f"{next(notes)}\n{row['table_header'] or ''}".strip()}

    use = LlmUse(
        calls=len(replies),
        tokens_read=sum(reply.tokens_read for reply in replies),
        tokens_written=sum(reply.tokens_written for reply in replies),
        seconds=sum(reply.seconds for reply in replies),
    )
    return [replace(it, chunk_rows=list(map(noted, it.chunk_rows))) for it in documents], use


def situating_notes(project: Project, documents: Sequence[ChunkedDocument]) -> list[Reply]:
    """One for each chunk, in order."""
    limit = project.settings.llm.document_tokens
    prompts = [prompt for source in documents for prompt in _prompts(source, limit)]
    return ask(project, prompts, "Contextual Retrieval")


def _prompts(source: ChunkedDocument, limit: int) -> Iterator[Prompt]:
    """The document comes first, so that a server can reuse its reading for the next chunk.

    One longer than `limit` tokens is shown a part at a time, each below the document's opening.
    """
    document, chunks = source.document, source.chunks
    folder, text = replies_folder(document.doc_id, document.text), document.text
    opening_end = 0
    if chunks and chunks[-1].token_end > limit:
        opening = int(limit * OPENING_SHARE)
        opening_end = max((it.end for it in chunks if it.token_end <= opening), default=0)
        limit -= opening
    for _, group in groupby(chunks, lambda chunk: chunk.token_start // limit):
        part = list(group)
        shown = text[part[0].start : part[-1].end]
        if part[0].start >= opening_end > 0:
            shown = f"{text[:opening_end]}\n[...]\n{shown}"
        whole = f"Document: {document.title or document.doc_id}\n\n{shown}\n\n"
        for chunk in part:
            passage = f"A passage from it:\n\n{text[chunk.start : chunk.end]}\n\n"
            yield Prompt(folder, (whole, passage, INSTRUCTION))
