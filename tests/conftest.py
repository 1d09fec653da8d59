from datetime import timedelta

import pytest
from hypothesis import settings
from support import GRANITE, Site, save_tiny_model

from latechunk_assets.encoding.models import hub_model_folder, load_tokenizer
from latechunk_assets.pipeline import publish
from latechunk_assets.store import generations, retention
from latechunk_assets.store.records import now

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
def wait(monkeypatch):
    """Lets time pass for a project, and has it do the upkeep that is then due."""
    passed = []

    def let_pass(site, **time):
        passed.append(timedelta(**time))
        for module in (generations, publish, retention):
            monkeypatch.setattr(module, "now", lambda: sum(passed, now()))
        site.update()
        retention.prune(site.project.state, site.project.shards, site.project.keep)

    return let_pass
