import json

import pytest
from support import save_tiny_model

from latechunk_assets.config import DEFAULT_MODEL, ModelSettings
from latechunk_assets.encoding.layouts.methods import check_context
from latechunk_assets.encoding.models.model_files import open_model
from latechunk_assets.encoding.models.profiles import (
    MULTILINGUAL_MODEL,
    choose_profile,
    reads_only_english,
    shipped_profiles,
)
from latechunk_assets.errors import UsageError


def profile(folder, **overrides):
    return open_model(ModelSettings(name=str(folder), **overrides))[0].profile


@pytest.mark.parametrize("name", shipped_profiles())
def test_every_shipped_profile_suits_the_default_settings(name):
    chosen = choose_profile(ModelSettings(name=name), {"dimensions": 768})
    check_context(name, chosen, "focused", 128)
    assert chosen.context >= 512


@pytest.mark.parametrize("name", ["intfloat/e5-base-v2", "intfloat/multilingual-e5-large"])
def test_the_e5_models_get_the_prompts_that_their_files_leave_out(name):
    chosen = choose_profile(ModelSettings(name=name), {"dimensions": 768})
    assert (chosen.query_prompt, chosen.document_prompt) == ("query: ", "passage: ")


def test_only_a_model_that_is_known_to_be_english_is_called_so():
    names = (DEFAULT_MODEL, MULTILINGUAL_MODEL, "another/model")
    assert list(map(reads_only_english, names)) == [True, False, False]


def test_a_pooling_that_skips_the_prompt_is_refused_only_if_there_is_one(tmp_path):
    save_tiny_model(tmp_path)
    pooling = {"pooling_mode_mean_tokens": True, "include_prompt": False}
    (tmp_path / "1_Pooling/config.json").write_text(json.dumps(pooling))
    with pytest.raises(UsageError, match=r"model\.pooling"):
        profile(tmp_path)
    (tmp_path / "config_sentence_transformers.json").unlink()
    assert profile(tmp_path).pooling == "mean"


def test_the_default_model_gets_the_prompts_that_its_files_leave_out():
    chosen = choose_profile(ModelSettings(name=DEFAULT_MODEL), {"dimensions": 768})
    assert (chosen.query_prompt, chosen.document_prompt) == ("search_query: ", "search_document: ")


def test_an_unknown_model_is_read_from_its_files_and_the_settings_win(tmp_path):
    save_tiny_model(tmp_path, pooling="cls", context=1024)
    read = profile(tmp_path)
    assert (read.pooling, read.context, read.query_prompt) == ("cls", 1024, "query: ")
    overridden = profile(tmp_path, pooling="mean", query_prompt="")
    assert (overridden.pooling, overridden.query_prompt) == ("mean", "")


def test_a_short_context_is_refused_with_the_largest_chunk_that_would_do(tiny_model):
    short = profile(tiny_model, context=256)
    with pytest.raises(UsageError, match=r"reads 256 tokens.*several chunks.*74 or less"):
        check_context("mini", short, "late", 128)
    check_context("mini", short, "naive", 128)


def test_pooling_is_never_guessed(tmp_path):
    save_tiny_model(tmp_path)
    (tmp_path / "1_Pooling/config.json").write_text('{"pooling_mode_lasttoken": true}')
    with pytest.raises(UsageError, match=r"model\.pooling"):
        profile(tmp_path)


def test_a_layer_that_would_be_skipped_is_refused(tmp_path):
    save_tiny_model(tmp_path)
    (tmp_path / "modules.json").write_text(json.dumps([{"path": "2", "type": "models.Dense"}]))
    with pytest.raises(UsageError, match="Dense layer"):
        profile(tmp_path)
