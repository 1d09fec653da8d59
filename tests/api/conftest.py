import pytest
import tomlkit


@pytest.fixture
def choose_model(tiny_model):
    """Edits the settings that `latechunk init` wrote, so that nothing is downloaded."""

    def edit(folder):
        settings = tomlkit.loads((folder / "latechunk.toml").read_text())
        settings["model"]["name"] = str(tiny_model)
        (folder / "latechunk.toml").write_text(tomlkit.dumps(settings))

    return edit
