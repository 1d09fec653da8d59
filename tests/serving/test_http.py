import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from served_samples import TOKEN
from support import prose, wait_for

from latechunk_assets.encoding.networks.encoder import Encoder
from latechunk_assets.serve import access


def test_the_reply_is_that_of_the_command(zoo, serve):
    client = serve(zoo)
    for asked, options in (
        ({}, []),
        ({"k": 3, "mode": "dense"}, ["-k", 3, "--mode", "dense"]),
        ({"path": "zoo/", "neighbours": 1}, ["--path", "zoo/", "--neighbours", 1]),
        ({"rerank": False, "where": "year>2020"}, ["--no-rerank", "--where", "year>2020"]),
        ({"mode": "keyword", "where": "year=2024"}, ["--mode", "keyword", "--where", "year=2024"]),
    ):
        reply = client.get("/api/search", params={"q": "🦓 zebra"} | asked).json()
        assert reply["hits"]
        assert reply == zoo.json("search", "🦓 zebra", *options)


def test_a_passage_comes_with_its_surroundings_and_lineage(zoo, serve):
    client, [hit] = serve(zoo), zoo.search("grazes")
    text = (zoo.docs / hit.doc_id).read_text(encoding="utf-8")

    def passage(**margins):
        return client.get("/api/passage", params={"chunk_id": hit.chunk_id} | margins).json()

    whole, near = passage(before=100_000, after=100_000), passage(before=5, after=0)
    assert whole["before"] + whole["chunk"]["text"] + whole["after"] == text
    assert (near["before"], near["after"]) == (text[hit.start - 5 : hit.start], "")
    assert [it[more] for it in (whole, near) for more in ("more_before", "more_after")] == [
        *(False, False, True, True)
    ]
    lineage = client.get("/api/lineage", params={"id": hit.chunk_id}).json()
    assert lineage["document"] == zoo.json("lineage", hit.chunk_id)["document"]


def test_wrong_requests_get_one_line(zoo, serve):
    client = serve(zoo)
    for url, status, cause in (
        ("search", 400, "q: Field required"),
        ("search?q=+", 400, "query is empty"),
        ("search?q=a&k=1001", 400, "k: Input should be less than or equal to 1000"),
        ("search?q=a&k=many", 400, "k: "),
        ("search?q=a&mode=fuzzy", 400, "'hybrid', 'dense' or 'keyword'"),
        ("search?q=a&where=year", 400, "KEY=VALUE"),
        ("search?q=a&where=year>soon", 400, "has no order"),
        (
            "search?q=a&paths=zoo/",
            400,
            "no parameter 'paths'. Choose from q, k, mode, rerank, path",
        ),
        ("original?doc_id=zoo/none.md", 404, "No document has"),
        ("original?doc_id=r1", 404, "only a part of its file"),
        ("report", 404, "latechunk eval"),
        (f"search?q={'a' * 10_001}", 400, "at most 10000 characters"),
        (f"search?q={'🦓' * 3_000}", 400, "the model reads 2,048"),
        ("passage?chunk_id=nothing", 404, "No chunk has"),
        ("lineage?id=nothing", 404, "No document or chunk has"),
        ("compare?q=a", 404, "latechunk eval"),
        ("nothing", 404, "Not Found"),
    ):
        reply = client.get(f"/api/{url}")
        assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), reply.text
    assert client.get("/api/search?q=%FF%00%22+OR+*").status_code == 200


def test_the_api_describes_itself_and_loads_nothing_from_elsewhere(zoo, serve):
    client = serve(zoo)
    assert client.get("/health").json() == {"status": "ok", "generation": 1}
    assert client.head("/health").status_code == 200
    search = client.get("/openapi.json").json()["paths"]["/api/search"]["get"]
    limits = {it["name"]: it["schema"] for it in search["parameters"]}
    assert (limits["q"]["maxLength"], limits["k"]["maximum"]) == (10_000, 1_000)
    assert client.get("/docs").status_code == client.get("/redoc").status_code == 404
    assert "default-src 'none'" in client.get("/").headers["content-security-policy"]


def test_only_loopback_names_are_served_without_a_token(zoo, serve):
    client = serve(zoo)
    served = dict.fromkeys(["localhost:1", "LOCALHOST", "127.0.0.1:80", "[::1]:80"], 200)
    refused = dict.fromkeys(["docs.example", "localhost.example", "127.0.0.1.example", "["], 400)
    for url in ("/", "/api/search?q=zebra"):
        hosts = served | refused
        assert {it: client.get(url, headers={"Host": it}).status_code for it in hosts} == hosts


def test_a_token_guards_every_route_of_the_api(zoo, serve):
    client = serve(zoo, TOKEN)
    routes = [it for it in client.get("/openapi.json").json()["paths"] if it != "/health"]
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": b"Bearer \xe9"}):
        assert {client.get(it, headers=headers).status_code for it in routes} == {401}
    assert client.get("/api/status", params={"token": TOKEN}).status_code == 401
    right = {"Authorization": f"Bearer {TOKEN}", "Host": "docs.example"}
    assert client.get("/api/search?q=zebra", headers=right).json()["hits"]
    assert client.get("/health").status_code == client.get("/").status_code == 200


def test_a_link_opens_its_own_file_for_a_while_without_the_token(
    office, locked_client, monkeypatch
):
    [hit], bearer = office.search("tenant"), {"Authorization": f"Bearer {TOKEN}"}

    def link():
        reply = locked_client.get(f"/api/passage?chunk_id={hit.chunk_id}", headers=bearer)
        return reply.json()["original"]

    assert TOKEN not in link()
    assert locked_client.get(link()).content == (office.docs / hit.path).read_bytes()
    others = [link().replace("original", "status"), f"{link()}&doc_id=notes/plan.md", f"{link()}0"]
    monkeypatch.setattr(access, "PASS_HOURS", -1)
    assert [locked_client.get(it).status_code for it in (*others, link())] == [401] * 4


def test_no_original_and_no_report_can_run_a_script(office_client):
    def headers(doc_id):
        found = office_client.get("/api/original", params={"doc_id": doc_id}).headers
        assert found["x-content-type-options"] == "nosniff"
        return found["content-type"], found["content-disposition"].partition(";")[0]

    assert headers("legal/stock.html") == ("application/octet-stream", "attachment")
    assert headers("legal/[2024] lease.pdf") == ("application/pdf", "inline")
    report = office_client.get("/api/report")
    assert "Retrieval evaluation" in report.text
    assert report.headers["content-security-policy"].startswith("sandbox; default-src 'none'")


def test_an_original_is_served_only_as_it_was_indexed(site, serve, tmp_path):
    for name in "abcd":
        site.write(f"{name}.txt", f"Text {name}.")
    site.update()
    site.write("b.txt", "Edited since.")
    site.write("e.txt", "Not indexed.")
    (tmp_path / "private.txt").write_text("Private.")
    for name in "cd":
        (site.docs / f"{name}.txt").unlink()
    (site.docs / "c.txt").symlink_to(tmp_path / "private.txt")
    client = serve(site)
    replies = [client.get("/api/original", params={"doc_id": f"{it}.txt"}) for it in "abcde"]
    assert [it.status_code for it in replies] == [200, 409, 409, 409, 404]
    assert replies[0].text == "Text a."


def test_the_status_and_the_filters_tell_what_there_is(office_client):
    status = office_client.get("/api/status").json()
    assert (status["unreadable"], status["problems"][0]["path"]) == (1, "legal/broken.pdf")
    choices = office_client.get("/api/filters").json()
    assert choices["folders"] == ["/legal/", "/notes/"]
    assert choices["metadata"]["year"] == ["2021", "2024"]
    [file] = office_client.get("/api/filters?containing=LEASE").json()["files"]
    assert office_client.get("/api/search", params={"q": "a", "path": file}).json()["hits"]
    assert office_client.get("/api/search?q=a&path=").json()["hits"] == []


def test_the_command_refuses_to_start_unsafely_or_in_vain(zoo, site, monkeypatch):
    def refusal(site, *options, status=2):
        [line] = site.run("serve", *options, status=status).stderr.splitlines()
        return line

    monkeypatch.delenv("LATECHUNK_TOKEN", raising=False)
    assert "no index yet" in refusal(site, status=1)
    for host in ("0.0.0.0", "::", ""):
        assert "needs a token" in refusal(site, "--host", host)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another" in refusal(zoo, "--port", taken.getsockname()[1])
    monkeypatch.setenv("LATECHUNK_TOKEN", "secret")
    assert "too short" in (line := refusal(site))
    assert "secret" not in line


def test_the_comparison_uses_cached_naive_vectors_and_encodes_no_document(
    evaluated, serve, monkeypatch
):
    evaluated.write("b.txt", "Changed since the evaluation.")
    evaluated.update()
    roles, encode = set(), Encoder.encode_in_batches

    def recorded(encoder, windows, read):
        roles.update(window.role for window in windows)
        return encode(encoder, windows, read)

    with monkeypatch.context() as patch:
        patch.setattr(Encoder, "encode_in_batches", recorded)
        client = serve(evaluated)
        assert client.get("/api/status").json()["can_compare"]
        reply = client.get("/api/compare?q=zebra&k=3").json()
    assert (roles, reply["method"], reply["documents"]) == ({"query"}, "focused", 1)

    def assert_is_dense_search(hits):
        expected = evaluated.search("zebra", "dense", k=3, paths=("a.txt",))
        scores = {hit["chunk_id"]: hit["score"] for hit in hits}
        assert scores == pytest.approx({hit.chunk_id: hit.score for hit in expected}, abs=1e-4)

    assert_is_dense_search(reply["hits"])
    evaluated.set(embedding={"method": "naive"})
    evaluated.update()
    assert_is_dense_search(reply["naive"])


def test_eight_clients_search_through_a_change_of_model(site, serve, other_tiny_model):
    for number in range(4):
        site.write(f"{number}.txt", prose(number))
    site.update()
    client, done, seen = serve(site), threading.Event(), set()

    def keep_searching(number):
        asked = {"q": "copper walrus", "mode": ("hybrid", "dense", "keyword")[number % 3], "k": 50}
        while not done.wait(0.05):
            hits = client.get("/api/search", params=asked).raise_for_status().json()["hits"]
            assert hits
            seen.add((number, "new.txt" in {hit["doc_id"] for hit in hits}))

    with ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(keep_searching, number) for number in range(8)]

        def wait_until_seen(count):
            wait_for(lambda: len(seen) == count or any(each.done() for each in clients))

        try:
            wait_until_seen(8)
            site.write("new.txt", "A walrus.")
            site.set(model={"name": str(other_tiny_model)})
            site.update()
            site.config.write_text("[source")
            wait_until_seen(16)
        finally:
            done.set()
    assert [each.exception() for each in clients] == [None] * 8
    assert client.get("/api/status").json()["model"] == str(other_tiny_model)
