"""How a model expects to be used: from our list, or from its sentence-transformers files."""

import json
import tomllib
from importlib import resources
from pathlib import Path
from typing import Any

from latechunk_assets.config import Frozen, ModelSettings, Pooling
from latechunk_assets.errors import UsageError

MULTILINGUAL_MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"
SHORTEST_CONTEXT = 256
DAMPING_BY_POOLING = {"mean": 1.0, "cls": 2.0}
_POOLING_FLAGS = {"pooling_mode_mean_tokens": "mean", "pooling_mode_cls_token": "cls"}


class Profile(Frozen):
    pooling: Pooling
    context: int
    dimensions: int
    query_prompt: str = ""
    document_prompt: str = ""
    query_adapter: str | None = None
    document_adapter: str | None = None
    matryoshka: tuple[int, ...] = ()
    centred: bool = False
    """Whether a vector loses its mean before it is cut and normalized: a layer norm, in effect."""
    remote_code: bool = False
    # The focused layout.
    damping: float
    window: int = 640
    head_tokens: int = 128

    @property
    def is_modified(self) -> bool:
        """Adapters and a model's own code may keep state, and reach into its layers."""
        return bool(self.remote_code or self.query_adapter or self.document_adapter)


def shipped_profiles() -> dict[str, dict[str, Any]]:
    listed = tomllib.loads(
        resources.files(__package__).joinpath("profiles.toml").read_text("utf-8")
    )
    names = {name: [name, *entry.pop("also", ())] for name, entry in listed.items()}
    return {each.lower(): entry for name, entry in listed.items() for each in names[name]}


def reads_only_english(name: str) -> bool:
    """False for a model that we do not know."""
    return bool(shipped_profiles().get(name.lower(), {}).get("only_english"))


def choose_profile(settings: ModelSettings, declared: dict[str, Any]) -> Profile:
    """The settings win over our list, which wins over what the model's files declare."""
    overrides = settings.model_dump(include=set(Profile.model_fields), exclude_none=True)
    values = declared | shipped_profiles().get(settings.name.lower(), {}) | overrides
    values.pop("only_english", None)
    if values.get("pooling") not in DAMPING_BY_POOLING:
        raise UsageError(
            f"{settings.name} does not declare mean or CLS pooling. "
            'If it was trained with one, set model.pooling to "mean" or "cls".'
        )
    if "dimensions" not in values:
        raise UsageError(f"{settings.name} is not a transformers text encoder. Choose another.")
    if "context" not in values:
        raise UsageError(f"{settings.name} does not declare its context. Set model.context.")
    if values["context"] < SHORTEST_CONTEXT:
        raise UsageError(
            f"{settings.name} reads {values['context']} tokens at once: too few to hold several "
            "chunks. Choose a model with a longer context."
        )
    if values.get("remote_code") and not settings.trust_remote_code:
        raise UsageError(
            f"{settings.name} runs Python code of its own. "
            "Read that code, then set model.trust_remote_code = true."
        )
    return Profile.model_validate({"damping": DAMPING_BY_POOLING[values["pooling"]]} | values)


def declared_profile(name: str, folder: Path) -> dict[str, Any]:
    """What a model's transformers and sentence-transformers files say about it."""
    config = read_json(folder / "config.json")
    if config.get("is_encoder_decoder"):
        raise UsageError(f"{name} has a decoder as well as an encoder. Choose another model.name.")
    modules = {
        module["type"].rpartition(".")[2]: folder / module["path"]
        for module in read_json(folder / "modules.json")
    }
    if unsupported := set(modules) - {"Transformer", "Pooling", "Normalize"}:
        raise UsageError(
            f"{name} has a {min(unsupported)} layer after its transformer, "
            "which latechunk does not apply. Choose another model.name."
        )
    prompts = read_json(folder / "config_sentence_transformers.json").get("prompts") or {}
    limits = (
        read_json(folder / "sentence_bert_config.json").get("max_seq_length"),
        read_json(folder / "tokenizer_config.json").get("model_max_length"),
        config.get("max_position_embeddings"),
    )
    declared = {
        "pooling": _pooling(modules["Pooling"], any(prompts.values()))
        if "Pooling" in modules
        else None,
        "context": min((int(limit) for limit in limits if limit), default=None),
        "dimensions": config.get("hidden_size") or config.get("n_embd") or config.get("dim"),
        "query_prompt": prompts.get("query"),
        "document_prompt": prompts.get("document") or prompts.get("passage"),
        "remote_code": "AutoModel" in config.get("auto_map", {}) and not is_jina_bert(config),
    }
    return {key: value for key, value in declared.items() if value}


def is_jina_bert(config: dict[str, Any]) -> bool:
    """Whether it is the kind that we compute ourselves. Another has more norms, in other code."""
    kind = config.get("position_embedding_type"), config.get("feed_forward_type")
    return kind == ("alibi", "geglu") and "qk-post-norm" not in str(config.get("auto_map"))


def _pooling(folder: Path, has_prompts: bool) -> str | None:
    config = read_json(folder / "config.json")
    flags = [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
    flagged = _POOLING_FLAGS.get(flags[0]) if len(flags) == 1 else None
    skips_prompt = has_prompts and not config.get("include_prompt", True)
    return None if skips_prompt else str(config.get("pooling_mode", flagged))


def read_json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes()) if file.exists() else {}
    except ValueError as error:
        raise UsageError(f"{file} is not valid JSON: {error}. Fetch the model again.") from None
