import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
from reportlab.pdfgen.canvas import Canvas
from served_samples import MARKUP, PLAN, TOKEN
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


@contextmanager
def serving(index, token=None):
    """Serves an index from this process, on loopback, and gives a client for it."""
    with index.kept_warm(), listen("127.0.0.1", 0) as listener:
        server, url = web_server(create_app(index, token)), address(listener)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda site, token=None: stack.enter_context(serving(Index(site.folder), token))


@pytest.fixture(scope="session")
def office(tmp_path_factory, tiny_model):
    """Files of many kinds, one of them changed since the evaluation. No test changes them."""
    site = Site(tmp_path_factory.mktemp("office") / "project", tiny_model)
    site.write("notes/plan.md", PLAN)
    site.write("notes/large.txt", f"🦓🦓 {prose(0, 130)}\n\nA walrus 🦭 sleeps.\n\n{prose(1, 20)}")
    site.write("notes/edited.txt", "Before the edit.")
    rows = "".join(f"<tr><td>Depot {n}<td><td>{n}00" for n in range(60))
    head = "<caption>Stock in tonnes</caption><tr><th>Site<th>2023<th>2024"
    site.write(
        "legal/stock.html",
        f"<script>alert(1)</script><table>{head}{rows}<tr><td>Hull<td><td>7</table>",
    )
    site.write("legal/broken.pdf", "This is no PDF.")
    pdf = Canvas(str(site.docs / "legal/[2024] lease.pdf"))
    for text in ("The lease begins in May.", "The tenant keeps one parrot."):
        pdf.drawString(72, 700, text)
        pdf.showPage()
    pdf.save()
    site.write_rows(
        "rows.jsonl",
        [
            {"_id": "old", "text": "The parrot of old.", "metadata": {"year": 2021}},
            {"_id": "new", "text": "The parrot of late.", "metadata": {"year": 2024}},
            {"_id": MARKUP, "title": MARKUP, "text": f"{MARKUP} {'w' * 99}"},
        ],
    )
    (site.folder / "labels.csv").write_text("question,document,quote\nOld?,old,parrot of old\n")
    site.set(eval={"path": "labels.csv", "systems": ["naive"]})
    site.update()
    site.run("eval")
    site.write("notes/edited.txt", "After the edit.")
    site.update()
    return site


@pytest.fixture(scope="session")
def office_client(office):
    with serving(Index(office.folder)) as client:
        yield client


@pytest.fixture(scope="session")
def locked_client(office):
    with serving(Index(office.folder), TOKEN) as client:
        yield client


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
