"""A project's settings: `latechunk.toml`, validated and frozen."""

import difflib
import os
import re
import tomllib
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from cronsim import CronSim, CronSimError
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    ValidationInfo,
)
from pydantic_core import ErrorDetails

from latechunk_assets.buckets import SCHEME, S3Url
from latechunk_assets.choices import Method, Mode, System
from latechunk_assets.documents.decoding import read_text
from latechunk_assets.errors import UsageError

CONFIG_NAME = "latechunk.toml"
DEFAULT_MODEL = "nomic-ai/modernbert-embed-base"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"

Precision = Literal["auto", "float32", "bfloat16", "float16", "int8"]
Pooling = Literal["mean", "cls"]
Language = Literal[
    "Arabic", "Danish", "Dutch", "English", "Finnish", "French", "German", "Greek", "Hungarian",
    "Italian", "Norwegian", "Portuguese", "Romanian", "Russian", "Spanish", "Swedish", "Tamil",
    "Turkish",
]  # fmt: skip


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context or Path.cwd()
    return (folder / os.path.expanduser(path)).resolve()  # noqa: PTH111 (Path's raises on "~docs")


def _folder_or_bucket(place: object, info: ValidationInfo) -> Path | S3Url:
    if not isinstance(place, str | Path):
        raise ValueError("Give a path or an s3:// address, in quotes")
    if str(place).lower().startswith(SCHEME):
        return S3Url.parse(str(place))
    if "://" in str(place):
        raise UsageError("A path in the settings is a URL. Of those, only s3:// can be used.")
    return _beside_config(Path(place), info)


def _hub_name_or_folder(name: str, info: ValidationInfo) -> str:
    folder = _beside_config(Path(name), info)
    return str(folder) if folder.is_dir() or name.startswith((".", "~")) else name


def _device_name(name: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name):
        raise ValueError("Choose auto, cpu, cuda, cuda:1 or mps")
    return name


def _web_address(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/@?#]+[^\s?#]*", url) or "@" in url:
        # Not a ValueError, whose message would repeat a password.
        raise UsageError(
            "llm.url must be like https://api.openai.com/v1. A key belongs in OPENAI_API_KEY."
        )
    return url


def _without_password(target: str) -> str:
    if re.search(r"://[^/]*:.*@|password=", target):
        raise UsageError(
            "An address under [export] has a password. Put that in PGPASSWORD or QDRANT_API_KEY, "
            'or name a variable that holds the whole address, as in "$DATABASE_URL".'
        )
    return target


def _cron_expression(expression: str) -> str:
    try:
        if len(expression.split()) != 5:
            raise CronSimError("Wrong number of fields")
        CronSim(expression, datetime.now())
    except CronSimError as error:
        raise ValueError(f'{error}. Give five fields, such as "0 3 * * *"') from None
    return expression


ProjectPath = Annotated[Path, AfterValidator(_beside_config)]
Location = Annotated[Path | S3Url, PlainValidator(_folder_or_bucket), PlainSerializer(str)]
ModelName = Annotated[str, Field(min_length=1), AfterValidator(_hub_name_or_folder)]
ExportTarget = Annotated[str, Field(min_length=1), AfterValidator(_without_password)]
Device = Annotated[str, AfterValidator(_device_name)]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class SourceSettings(Frozen):
    path: Location
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    follow_outside_links: bool = False
    metadata: Location | None = None


class ModelSettings(Frozen):
    name: ModelName = DEFAULT_MODEL
    revision: str | None = None
    precision: Precision = "auto"
    device: Device = "auto"
    trust_remote_code: bool = False
    # Each of these overrides the model's profile.
    pooling: Pooling | None = None
    query_prompt: str | None = None
    document_prompt: str | None = None
    query_adapter: str | None = None
    document_adapter: str | None = None
    context: int | None = None
    matryoshka: tuple[int, ...] | None = None
    damping: float | None = Field(default=None, ge=0)
    window: int | None = Field(default=None, ge=64)
    head_tokens: int | None = Field(default=None, ge=0, le=256)


class ChunkerSettings(Frozen):
    strategy: Literal["sentence", "fixed"] = "sentence"
    max_tokens: int = Field(default=128, ge=8)


class EmbeddingSettings(Frozen):
    method: Method = "focused"
    dimensions: int | None = Field(default=None, ge=1)


class SearchSettings(Frozen):
    mode: Mode = "hybrid"
    language: Language = "English"
    rerank: bool = False
    reranker: ModelName = DEFAULT_RERANKER


class EvalSettings(Frozen):
    path: ProjectPath | None = None
    systems: tuple[System, ...] = tuple(it for it in get_args(System) if "contextual" not in it)
    sample_tokens: int = Field(default=500_000, ge=0)
    rerank_queries: int = Field(default=100, ge=1)


class LlmSettings(Frozen):
    """An OpenAI-compatible endpoint. Only Contextual Retrieval and starter labels call it."""

    url: Annotated[str, AfterValidator(_web_address)] | None = None
    model: str | None = None
    parameters: dict[str, JsonValue] = {}
    document_tokens: int = Field(default=8_000, ge=256)
    concurrency: int = Field(default=4, ge=1, le=256)


class AutomationSettings(Frozen):
    cron: Annotated[str, AfterValidator(_cron_expression)] | None = None


class ExportSettings(Frozen):
    pgvector: ExportTarget | None = None
    qdrant: ExportTarget | None = None
    name: str = "latechunk"


class StateSettings(Frozen):
    path: Location | None = None
    shards: int = Field(default=4, ge=1, le=4096)
    keep_hours: float = Field(default=24, ge=0.1, le=1_000_000)


class WorkerSettings(Frozen):
    enabled: bool = False


class Settings(Frozen):
    source: SourceSettings
    model: ModelSettings = ModelSettings()
    chunker: ChunkerSettings = ChunkerSettings()
    embedding: EmbeddingSettings = EmbeddingSettings()
    search: SearchSettings = SearchSettings()
    eval: EvalSettings = EvalSettings()
    llm: LlmSettings = LlmSettings()
    automation: AutomationSettings = AutomationSettings()
    export: ExportSettings = ExportSettings()
    state: StateSettings = StateSettings()
    workers: WorkerSettings = WorkerSettings()


def load_settings(file: Path) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(read_text(file)), context=file.parent)
    except OSError as error:
        raise UsageError(
            f"Cannot read {file}: {error.strerror}. "
            "Run `latechunk init SOURCE` there, or pass --config FILE."
        ) from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{file} is not valid TOML: {error}. Mend that line.") from None
    except ValidationError as error:
        # A misspelt name also makes the right one missing, so it is the better clue.
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise UsageError(f"{file}: {_explain(first)}") from None


def _explain(problem: ErrorDetails) -> str:
    name = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if problem["type"] == "missing":
        return 'source.path is missing. Add path = "your-folder" under [source].'
    if problem["type"] == "extra_forbidden":
        likely = difflib.get_close_matches(name.lower(), _setting_names(), n=1, cutoff=0.5)
        fix = f"Did you mean {likely[0]}?" if likely else "Remove it."
        return f"there is no setting {name}. {fix}"
    return f"{name} cannot be {problem['input']!r}. {problem['msg']}."


def _setting_names() -> list[str]:
    tables: dict[str, Any] = {
        name: field.annotation for name, field in Settings.model_fields.items()
    }
    return [*tables, *(f"{name}.{key}" for name in tables for key in tables[name].model_fields)]
