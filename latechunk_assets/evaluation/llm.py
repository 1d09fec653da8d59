"""Ask the user's language model. This is the only code that sends documents' text to one."""

import asyncio
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from latechunk_assets.config import LlmSettings
from latechunk_assets.errors import LatechunkError, UsageError, first_line, needs_extra
from latechunk_assets.progress import progress
from latechunk_assets.project import Project
from latechunk_assets.store.llm_replies import Reply, load_replies, reply_name
from latechunk_assets.terminal import printable

if TYPE_CHECKING:
    from openai import AsyncOpenAI

KEY_VARIABLE = "OPENAI_API_KEY"
# The client waits up to 8 seconds between tries, or as long as it is told to.
RETRIES_WHILE_BUSY = 40
CHARACTERS_IN_A_TOKEN = 4


@dataclass(frozen=True, slots=True)
class Prompt:
    folder: str
    """Where the replies about its document are kept."""
    parts: Sequence[str]
    """Its text, in pieces, so that a document's prompts share one copy of the document."""


def require_llm(settings: LlmSettings) -> None:
    if not (settings.url and settings.model):
        raise UsageError(
            "No language model is set. Under [llm], give the url of an OpenAI-compatible endpoint "
            f"and the name of its model. Put its key, if it needs one, in {KEY_VARIABLE}."
        )
    with needs_extra("llm"):
        import openai  # noqa: F401


def ask(project: Project, prompts: Sequence[Prompt], purpose: str) -> list[Reply]:
    """Each reply is saved as it arrives, so no interruption makes anyone pay twice."""
    settings, state = project.settings.llm, project.state
    require_llm(settings)
    request = (settings.url, settings.model, settings.parameters)
    names = [reply_name(prompt.folder, *request, prompt.parts) for prompt in prompts]
    replies = dict(load_replies(state, names))
    missing = {name: it for name, it in zip(names, prompts, strict=True) if name not in replies}
    if missing:
        print(printable(_estimate(settings, purpose, missing, len(replies))), file=sys.stderr)
        with progress(purpose, len(missing), "calls") as bar:

            def keep(name: str, reply: Reply) -> None:
                state.save(name, reply)
                replies[name] = reply
                bar.update()

            asyncio.run(_ask_all(settings, iter(missing.items()), keep))
    return [replies[name] for name in names]


def _estimate(settings: LlmSettings, purpose: str, calls: Mapping[str, Prompt], kept: int) -> str:
    tokens = sum(len(part) for it in calls.values() for part in it.parts) // CHARACTERS_IN_A_TOKEN
    return (
        f"{purpose}: {len(calls):,} calls to {settings.model} at {settings.url}, which send about "
        f"{tokens:,} tokens. {kept:,} replies are saved already. Ctrl-C stops, and keeps them all."
    )


async def _ask_all(
    settings: LlmSettings,
    waiting: Iterator[tuple[str, Prompt]],
    keep: Callable[[str, Reply], None],
) -> None:
    import openai

    async def work(client: "AsyncOpenAI") -> None:
        try:
            for name, prompt in waiting:
                keep(name, await _ask_one(client, settings, "".join(prompt.parts)))
        finally:  # After a failure, the others finish the calls that they have paid for, and stop.
            list(waiting)

    key = os.environ.get(KEY_VARIABLE, "").strip()
    # A local server needs no key, but the client insists on one.
    async with openai.AsyncOpenAI(base_url=settings.url, api_key=key or "none") as client:
        workers = (work(client) for _ in range(settings.concurrency))
        ends = await asyncio.gather(*workers, return_exceptions=True)
    for error in filter(None, ends):
        if not isinstance(error, openai.OpenAIError):
            raise error
        message = f"{settings.url}: {_explain(error)} The replies so far are kept."
        raise LatechunkError(message.replace(key, "***") if key else message)


async def _ask_one(client: "AsyncOpenAI", settings: LlmSettings, prompt: str) -> Reply:
    import openai

    request: dict[str, Any] = {
        "model": settings.model,
        "messages": [{"role": "user", "content": prompt}],
        "extra_body": settings.parameters,
    }
    started = time.perf_counter()
    try:
        answer = await client.chat.completions.create(**request)
    except (openai.RateLimitError, openai.InternalServerError) as error:
        # Patience is for a server that is there and busy. A wrong address fails at once.
        if error.code == "insufficient_quota":
            raise
        patient = client.with_options(max_retries=RETRIES_WHILE_BUSY)
        answer = await patient.chat.completions.create(**request)
    if not getattr(answer, "choices", None):
        raise openai.OpenAIError("its reply is not a chat completion")
    # Some servers leave a model's reasoning in its reply.
    text = (answer.choices[0].message.content or "").rpartition("</think>")[2]
    usage = answer.usage
    return Reply(
        text=printable(" ".join(text.split())),
        tokens_read=usage.prompt_tokens if usage else 0,
        tokens_written=usage.completion_tokens if usage else 0,
        seconds=time.perf_counter() - started,
    )


def _explain(error: Exception) -> str:
    status, body = getattr(error, "status_code", None), getattr(error, "body", None)
    if status in (401, 403):  # Its words may quote a part of the key.
        return f"the key was refused ({status}). Check {KEY_VARIABLE}."
    cause = first_line(body.get("message", error) if isinstance(body, dict) else error)[:300]
    fix = "Check llm.url and llm.model."
    if status in (400, 413, 422):
        fix = "Check llm.model and llm.parameters, or lower llm.document_tokens."
    elif status and (status == 429 or status >= 500):
        fix = "Check your quota, or try again later with a lower llm.concurrency."
    return f"{cause.rstrip('.')}. {fix}"
