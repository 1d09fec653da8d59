import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
from support import Site, prose

from latechunk import Index
from latechunk_assets.serve.app import create_app
from latechunk_assets.serve.server import address, listen, web_server


@pytest.fixture(scope="session")
def zoo(tmp_path_factory, tiny_model):
    """An indexed project that no test changes."""
    site = Site(tmp_path_factory.mktemp("zoo") / "project", tiny_model)
    site.write(
        "zoo/a.md", f"# 🦓 Animals\n\n{prose(0, 12)}\n\n🦓 A zebra grazes.\n\n{prose(1, 12)}"
    )
    site.write_rows("rows.jsonl", [{"_id": "r1", "text": "A zebra crossing.", "year": 2024}])
    site.update()
    return site


@pytest.fixture
def serve():
    """Serves a project from this process, on loopback, and returns a client for it."""

    @contextmanager
    def serving(site, token):
        with Index(site.folder).kept_warm() as index, listen("127.0.0.1", 0) as listener:
            server, url = web_server(create_app(index, token)), address(listener)
            thread = threading.Thread(target=server.run, args=[[listener]])
            thread.start()
            try:
                with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                    yield client
            finally:
                server.should_exit = True
                thread.join()

    with ExitStack() as stack:
        yield lambda site, token=None: stack.enter_context(serving(site, token))


@pytest.fixture
def evaluated(site):
    """A project whose evaluation has left naive vectors in the cache."""
    site.write("a.txt", f"{prose(0, 8)}\n\nA zebra grazes.")
    site.write("b.txt", prose(1, 8))
    (site.folder / "labels.csv").write_text("question,document,quote\nZebra?,a.txt,zebra grazes\n")
    site.set(eval={"path": "labels.csv", "systems": ["naive"]})
    site.update()
    site.run("eval")
    return site
