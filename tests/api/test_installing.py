"""The package as a user gets it, in an environment that cannot see this checkout."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import venv
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from support import wait_for

pytestmark = pytest.mark.programs

CHECKOUT = Path(__file__).parents[2]
OFFLINE = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(*command, cwd):
    return subprocess.check_output(list(map(str, command)), cwd=cwd, env=ENVIRONMENT, text=True)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, as it would be if all of it were committed."""
    folder = tmp_path_factory.mktemp("repository")
    listed = run(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT
    )
    for name in listed.split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "All of it"]):
        run("git", *command, cwd=folder)
    return folder


def install(requirement, folder):
    """The dependencies are borrowed. A folder that a .pth file names has its own ones ignored."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/python*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "bin/python"
    run(python, "-m", "pip", "install", *OFFLINE, "--ignore-installed", requirement, cwd=folder)
    where = "import latechunk, latechunk_assets as a; print(latechunk.__file__, a.__file__)"
    assert run(python, "-c", where, cwd=folder).count(str(packages)) == 2
    assert (packages / "latechunk/py.typed").exists()
    return folder / "bin/latechunk"


@contextmanager
def server(latechunk, command, folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arguments = [latechunk, command, "--port", str(port)]
    process = subprocess.Popen(arguments, cwd=folder, env=ENVIRONMENT, start_new_session=True)

    def ask(method, path, **options):
        def reply():
            assert process.poll() is None
            with suppress(httpx.TransportError):
                url = f"http://127.0.0.1:{port}{path}"
                return httpx.request(method, url, trust_env=False, **options)

        return wait_for(reply).raise_for_status()

    try:
        yield ask
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works_in_an_empty_folder(source, repository, tmp_path, choose_model):
    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", *OFFLINE, repository, cwd=tmp_path)
        [requirement] = tmp_path.glob("*.whl")
    latechunk, project = install(requirement, tmp_path / "venv"), tmp_path / "project"
    project.mkdir()
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/a.md").write_text("# Animals\n\nA zebra grazes.")

    run(latechunk, "init", "../docs", cwd=project)
    choose_model(project)
    run(latechunk, "index", cwd=project)
    reply = json.loads(run(latechunk, "search", "zebra", "--mode=keyword", "--json", cwd=project))
    assert [hit["doc_id"] for hit in reply["hits"]] == ["a.md"]

    with server(latechunk, "serve", project) as ask:
        assert ask("GET", "/api/search?q=zebra&mode=keyword").json() == reply
        assert ask("GET", "/api/search?q=zebra&mode=dense").json()["hits"]
        for file in (CHECKOUT / "latechunk_assets/serve/page").iterdir():
            assert ask("GET", f"/{file.name}").content == file.read_bytes()
    with server(latechunk, "ui", project) as ask:
        assets = {"query": "{assetNodes {assetKey {path}}}"}
        wait_for(lambda: "late_chunked_vectors" in ask("POST", "/graphql", json=assets).text)
