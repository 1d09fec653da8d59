from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
from hypothesis import settings
from support import GRANITE, Site, save_tiny_model

from latechunk_assets.encoding.models.model_files import hub_model_folder, load_tokenizer
from latechunk_assets.store import records

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="session")
def other_tiny_model(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("other-model"), seed=1, hidden_size=48)


@pytest.fixture(scope="session")
def tokenizer():
    return load_tokenizer(hub_model_folder(GRANITE, None, weights=False))


@pytest.fixture
def site(tmp_path, tiny_model):
    return Site(tmp_path / "project", tiny_model)


@pytest.fixture
def let_pass(monkeypatch):
    """Moves the project's clock forward."""
    passed = []
    clock = SimpleNamespace(now=lambda zone: sum(passed, datetime.now(zone)))
    monkeypatch.setattr(records, "datetime", clock)
    return lambda **time: passed.append(timedelta(**time))


@pytest.fixture
def wait(let_pass):
    """Lets time pass, and has a project do the upkeep that is then due."""

    def upkeep_after(site, **time):
        let_pass(**time)
        site.update()

    return upkeep_after
