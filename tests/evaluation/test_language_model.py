import csv

import pytest
from support import prose

from latechunk_assets.errors import LatechunkError, UsageError
from latechunk_assets.evaluation import testbed
from latechunk_assets.evaluation.contextual import situating_notes
from latechunk_assets.evaluation.llm import Prompt, ask
from latechunk_assets.evaluation.starter_labels import write_starter_labels
from latechunk_assets.store import llm_replies
from latechunk_assets.store.document_rows import generation_documents

PROMPTS = [Prompt("replies/a/b", ("Prompt ", str(number))) for number in range(6)]


def replies(site):
    return [reply.text for reply in ask(site.project, PROMPTS, "Testing")]


def notes(site, *doc_ids):
    project = site.project
    documents = list(generation_documents(project.state, project.generations.live(), doc_ids))
    return documents, situating_notes(project, documents)


def test_nothing_is_sent_without_settings_even_with_a_key(site, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    del site.settings["llm"]["url"]
    site.set()

    with pytest.raises(UsageError, match=r"\[llm\]"):
        replies(site)
    assert endpoint.requests == []


def test_calls_are_announced_first_and_made_once(site, endpoint, capsys):
    said = []
    endpoint.answer = lambda prompt: said.append(capsys.readouterr().err) or f"</think> {prompt}"
    site.set(llm={"parameters": {"temperature": 0}, "concurrency": 1})

    assert replies(site) == replies(site) == [f"Prompt {number}" for number in range(6)]

    assert "6 calls to stand-in" in said[0]
    assert [request["temperature"] for request in endpoint.requests] == [0] * 6
    assert endpoint.keys == {"Bearer a-test-key"}


def test_another_model_or_a_damaged_reply_is_asked_again(site, endpoint):
    replies(site)
    next((site.state / "replies").rglob("*.json")).write_bytes(b"")
    replies(site)
    assert len(endpoint.requests) == 7
    site.set(llm={"model": "another"})
    replies(site)
    assert len(endpoint.requests) == 13


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_waited_for(site, endpoint, status):
    endpoint.answer = lambda prompt: status if len(endpoint.requests) < 30 else "Done"

    assert replies(site) == ["Done"] * 6


@pytest.mark.parametrize(
    ("failure", "fix"),
    [(401, "OPENAI_API_KEY"), (400, "llm.document_tokens"), (404, "llm.url"), ({}, "llm.url")],
)
def test_a_failure_names_its_fix_hides_the_key_and_keeps_the_replies(site, endpoint, failure, fix):
    site.set(llm={"concurrency": 1})
    endpoint.answer = lambda prompt: failure if prompt == "Prompt 4" else "First"
    with pytest.raises(LatechunkError, match=fix) as error:
        replies(site)
    assert "a-test-key" not in str(error.value)

    endpoint.answer = lambda prompt: "Second"
    assert replies(site) == ["First"] * 4 + ["Second"] * 2


def test_a_long_document_is_sent_a_part_at_a_time_below_its_opening(site, endpoint):
    site.write("long.txt", f"Acme agrees.\n\n{prose(1, 40)}")
    site.set(llm={"document_tokens": 400, "concurrency": 1}, chunker={"max_tokens": 32})
    site.update()

    [source], _ = notes(site, "long.txt")

    text = source.document.text
    for chunk, prompt in zip(source.chunks, endpoint.prompts, strict=True):
        assert prompt.count(text[chunk.start : chunk.end]) >= 2
        assert "Acme agrees." in prompt
        assert len(prompt) < len(text) / 2


def test_replies_leave_with_the_text_that_they_are_about(site, endpoint, wait):
    for name in ("kept", "edited", "deleted"):
        site.write(f"{name}.txt", f"The {name} file.")
    site.update()
    endpoint.answer = lambda prompt: prompt
    notes(site, "kept.txt", "edited.txt", "deleted.txt")
    site.write("edited.txt", "Something else.")
    (site.docs / "deleted.txt").unlink()
    site.update()
    assert len(site.project.state.files(llm_replies.FOLDER)) == 3

    wait(site, hours=25)

    [left] = (site.state / llm_replies.FOLDER).rglob("*.json")
    assert "The kept file." in left.read_text()


def test_starter_labels_are_marked_inert_and_read_back_whole(site, endpoint):
    for number in range(4):
        site.write(f"={number}.txt", f"=cmd {'word ' * 25}number {number}. It ends.")
    site.update()
    answers = ["I cannot.", "=Who is 1?", 'Here is a question: "Who is 2?" Enjoy.', "Who is 3?"]
    endpoint.answer = lambda prompt: answers[int(prompt.partition("number ")[2][0])]
    file = site.folder / "labels.csv"

    assert site.json("labels", file)["questions"] == 3

    rows = list(csv.reader(file.read_text("utf-8-sig").splitlines()))[1:]
    assert sorted(row[0] for row in rows) == ["Who is 1?", "Who is 2?", "Who is 3?"]
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)
    site.set(eval={"path": "labels.csv"})
    labels = testbed.Testbed(site.project, site.project.generations.live()).labels
    assert (len(labels.spans), labels.model_labelled, labels.problems) == (3, 3, [])
    with pytest.raises(UsageError, match="exists already"):
        write_starter_labels(site.project, file, 1)
