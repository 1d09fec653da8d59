import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support import prose

pytestmark = pytest.mark.programs
expect.set_options(timeout=15_000)

MARKUP = "<img src=x onerror=alert(1)><b>bold</b> &amp;"
PHONE = {"width": 360, "height": 640}


@pytest.fixture
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "These tests need chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, serve):
    """Opens a project's page. Afterwards, it must have had no error and asked no other server."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda it: "Policy" in it.text and faults.append(it.text))

    def open_page(site, query="", token=None):
        url = str(serve(site, token).base_url)
        page.on("request", lambda it: it.url.startswith(url) or faults.append(it.url))
        page.on("request", lambda it: token and token in it.url and faults.append(it.url))
        page.goto(url + query)
        return page

    yield open_page
    page.close()
    assert not faults


def test_by_keyboard_from_a_question_to_its_passage_and_lineage(zoo, visit):
    page, [hit, *others] = visit(zoo), zoo.search("grazes", "hybrid")
    expect(page.locator("#summary")).to_contain_text("2 documents")
    expect(page.get_by_label("Beside naive")).to_be_hidden()
    page.keyboard.type("grazes\n")
    expect(page.locator(".passage")).to_have_text([it.text for it in (hit, *others)])
    for key in ("ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("mark")).to_be_in_viewport()
    assert page.locator("mark").text_content() == hit.text
    assert page.locator("#text").text_content() == (zoo.docs / hit.doc_id).read_text("utf-8")
    for key in ("Shift+Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#lineage")).to_contain_text(f"{hit.chunk_id}, characters {hit.start}–")
    page.keyboard.press("Escape")
    expect(page.locator(".hit").first).to_be_focused()
    page.keyboard.press("/")
    page.keyboard.type("crossing")
    for key in ("Tab", "Tab", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(".passage")).to_have_text(["A zebra crossing."])
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("grazes")
    expect(page.locator(".hit")).to_have_count(10)
    page.get_by_text("More hits").click()
    expect(page.locator(".hit").nth(10)).to_be_focused()


def test_on_a_phone_markup_stays_text_and_nothing_overflows(site, visit):
    site.write_rows("a.jsonl", [{"_id": MARKUP, "title": MARKUP, "text": f"{MARKUP} {'w' * 99}"}])
    site.update()
    page = visit(site, "?q=bold")
    page.set_viewport_size(PHONE)
    expect(page.locator(".source")).to_contain_text(MARKUP)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.locator(".hit").click()
    expect(page.locator("#title")).to_have_text(MARKUP)
    expect(page.locator("mark")).to_contain_text(MARKUP)
    expect(page.get_by_text("Close")).to_be_in_viewport(ratio=1)
    assert page.locator("img, b").count() == 0


def test_a_large_document_opens_at_the_hit_and_grows_on_request(site, visit):
    text = f"🦓🦓 {prose(0, 200)}\n\nA walrus 🦭 sleeps.\n\n{prose(1, 100)}"
    site.write("large.txt", text)
    site.update()
    page, [hit] = visit(site, "?q=walrus&mode=keyword"), site.search("walrus")
    page.locator(".hit").click()
    expect(page.locator("mark")).to_be_in_viewport()
    assert page.locator("mark").text_content() == hit.text
    assert page.locator("#text").text_content() == text[hit.start - 20_000 : hit.end + 20_000]
    page.get_by_text("Show earlier text").click()
    expect(page.get_by_text("Show earlier text")).to_be_hidden()
    assert page.locator("#text").text_content() == text[: hit.end + 20_000]


def test_the_two_rankings_stand_side_by_side(evaluated, visit):
    page = visit(evaluated, "?q=zebra")
    page.get_by_label("Beside naive").check()
    expect(page.locator("#results h2")).to_have_text([re.compile("focused"), re.compile("naive")])
    ours = page.locator("section").first.locator(".passage")
    expect(ours).to_have_text([hit.text for hit in evaluated.search("zebra", "dense")])
    page.locator("section").last.locator(".hit").first.click()
    expect(page.locator("mark")).to_be_visible()


def test_the_page_asks_for_the_token_once(zoo, visit):
    page = visit(zoo, "?q=crossing&mode=keyword", token="a-token-for-the-tests")
    for token, message in (
        ("wrong", "not this server's token"),
        ("a-token-for-the-tests", "1 hit"),
    ):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text(message)
    page.reload()
    expect(page.locator(".passage")).to_have_text(["A zebra crossing."])
