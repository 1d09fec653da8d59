"""The search page, in each browser at each width."""

import re
import shutil

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect, sync_playwright
from served_samples import MARKUP, TOKEN

pytestmark = pytest.mark.programs
expect.set_options(timeout=15_000)

SCREENS = {"desktop": {"width": 1100, "height": 700}, "phone": {"width": 360, "height": 640}}
PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}
HOLD_REPLIES = """() => {
  const [send, replies, held] = [fetch, [], Promise.withResolvers()];
  window.fetch = async (url) => {
    replies.push(send(url).then((reply) => reply.json()));
    const [reply] = await Promise.all([replies.at(-1), held.promise]);
    return { ok: true, json: async () => reply };
  };
  window.releaseReplies = () => Promise.all(replies).then(held.resolve);
}"""


@pytest.fixture(scope="module", params=PROGRAMS)
def browser_page(request, office_client, locked_client):
    """One tab for all tests, and the list of what went wrong in it."""
    program = next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)
    assert program, f"These tests need {request.param} on PATH."
    ours, faults = tuple(str(it.base_url) for it in (office_client, locked_client)), []
    with sync_playwright() as playwright:
        # This channel drives a stock Firefox, where the default needs Playwright's own build.
        channel = "moz-firefox" if request.param == "firefox" else None
        page = playwright[request.param].launch(executable_path=program, channel=channel).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda it: "Policy" in it.text and faults.append(it.text))
        page.on("request", lambda it: it.url.startswith((*ours, "data:")) or faults.append(it.url))
        page.on("request", lambda it: TOKEN in it.url and faults.append(it.url))
        yield page, faults


@pytest.fixture(params=SCREENS)
def visit(request, browser_page, office_client):
    """Opens the page. Afterwards, it must have had no error and asked no other server."""
    page, faults = browser_page
    page.set_viewport_size(SCREENS[request.param])

    def open_page(query="", client=office_client):
        page.goto(f"{client.base_url}/{query}")
        return page

    faults.clear()
    yield open_page
    page.unroute_all(behavior="ignoreErrors")
    assert not faults
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def assert_is_accessible(page):
    page.evaluate(AXE_SCRIPT)
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then((it) => it.violations)")
    assert [(it["id"], it["nodes"][0]["html"]) for it in found] == []


def test_by_keyboard_from_a_question_to_its_passage_and_back(office, visit):
    page, [hit] = visit("?mode=keyword"), office.search("walrus")
    expect(page.locator("#summary")).to_contain_text("8 documents")
    page.keyboard.type("walrus\n")
    expect(page.locator(".passage mark")).to_have_text(["walrus"])
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#text .found mark")).to_be_in_viewport()
    assert "".join(page.locator(".found").all_text_contents()) == hit.text.replace("\n", "")
    expect(page.locator("#text")).not_to_contain_text("🦓")
    page.get_by_text("Show earlier text").click()
    expect(page.locator("#text")).to_contain_text("🦓🦓")
    page.get_by_text("Details and lineage").click()
    expect(page.locator("#lineage")).to_contain_text(f"{hit.chunk_id}, characters {hit.start}–")
    page.keyboard.press("Escape")
    expect(page.locator(".source a")).to_be_focused()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()


def test_filters_narrow_the_search_and_stay_in_the_address(visit):
    page = visit("?q=parrot&mode=keyword&path=*.jsonl")
    sources = page.locator(".source a")
    expect(sources).to_have_count(2)
    page.get_by_role("button", name="Filters").click()
    page.get_by_label("Metadata").select_option("year")
    page.get_by_label("Comparison").select_option(">=")
    page.get_by_label("Value").fill("2023")
    page.get_by_label("Add this condition").click()
    expect(sources).to_have_text(["rows.jsonl › new"])
    page.get_by_text("1 file could not be read").click()
    expect(page.locator("#problems")).to_contain_text("legal/broken.pdf: ")
    assert_is_accessible(page)
    page.reload()
    expect(sources).to_have_text(["rows.jsonl › new"])
    page.get_by_label("Remove the filter year>=2023").click()
    page.get_by_label("Remove the filter *.jsonl").click()
    page.get_by_role("button", name="Filters").click()
    page.get_by_label("Folder").select_option("/notes/")
    expect(page.get_by_role("status")).to_have_text("Nothing matches.")
    for name in ("/legal/[2024] lease.pdf", "misspelt"):
        page.get_by_label("File or pattern").fill(name)
        page.keyboard.press("Enter")
    expect(page.locator("#notes")).to_contain_text("No file matches the path 'misspelt'.")
    expect(sources).to_contain_text(["lease.pdf, page"])


def test_the_reader_shows_page_breaks_and_links_to_the_original_at_its_page(office, visit):
    [hit] = office.search("tenant")
    page = visit(f"?chunk={hit.chunk_id}")
    expect(page.locator("#text > *")).to_have_text(
        ["Page 1", "The lease begins in May.", "Page 2", "The tenant keeps one parrot."]
    )
    link = re.compile(rf"^api/original\?doc_id=legal.*lease\.pdf#page={hit.page}$")
    expect(page.get_by_role("link", name="Open the original")).to_have_attribute("href", link)
    assert_is_accessible(page)
    page.get_by_text("Close").click()
    expect(page).not_to_have_url(re.compile("chunk="))


def test_tables_and_lists_keep_their_form_and_markup_stays_text(visit):
    page = visit("?q=socks+Eiger+Hull+bold&mode=keyword")
    stock = page.locator(".hit", has_text="stock.html")
    plan = page.locator(".hit", has_text="plan.md")
    expect(stock.locator("caption")).to_have_text("Stock in tonnes")
    expect(stock.locator("th")).to_have_text(["Site", "2023", "2024"])
    expect(stock.locator("tr").last.locator("td")).to_have_text(["Hull", "", "7"])
    expect(plan.locator("li div")).to_have_text(["Two ropes", "One spare", "A compass"])
    expect(plan.locator("th, td")).to_have_text(["Peak", "Metres", "Eiger", "3,967"])
    expect(plan.locator("strong, mark")).to_have_text(["warm", "socks", "Eiger"])
    assert not re.search(r"##|\*\*|\|", page.locator("#results").inner_text())
    page.locator(".hit", has_text="onerror").click()
    expect(page.locator("#title")).to_have_text(MARKUP)
    expect(page.locator("#text")).to_contain_text(MARKUP)
    expect(page.get_by_text("Close")).to_be_in_viewport(ratio=0.9)
    assert page.locator("img, b").count() == 0


def test_a_weak_reply_says_so(office_client, visit):
    reply, page = office_client.get("/api/search?q=parrot&blocks=true").json(), visit()
    page.route("**/api/search*", lambda route: route.fulfill(json=reply | {"weak": is_weak}))
    for is_weak in (True, False):
        page.get_by_role("searchbox").fill("parrot")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Nothing matches well")).to_have_count(int(is_weak))


def test_errors_appear_where_the_user_looks_and_keep_the_list(office_client, visit):
    page = visit("?q=harbour&mode=keyword")
    page.get_by_text("More hits").click()
    expect(page.locator(".source a").nth(10)).to_be_focused()
    page.route("**/api/search*", lambda route: route.abort())
    page.get_by_text("More hits").click()
    expect(page.get_by_text("The server does not answer")).to_be_in_viewport()
    gone = office_client.get("/api/passage?chunk_id=deleted")
    page.route("**/api/passage*", lambda it: it.fulfill(status=gone.status_code, json=gone.json()))
    page.locator(".hit").last.click()
    expect(page.get_by_text("no longer in the index")).to_be_in_viewport()
    page.get_by_text("Close").click()
    expect(page.locator(".hit")).to_have_count(20)
    expect(page.locator(".hit").last).to_be_in_viewport()


def test_history_follows_what_is_on_screen(visit):
    page = visit("?q=walrus&mode=keyword")
    reader, box = page.locator("#reader"), page.get_by_role("searchbox")
    page.locator(".hit").click()
    expect(page).to_have_url(re.compile("chunk="))
    for step, is_open in (("back", False), ("forward", True)):
        page.evaluate(f"history.{step}()")
        expect(reader).to_be_visible(visible=is_open)
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("chunk="))
    page.evaluate(HOLD_REPLIES)
    box.fill("parrot")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("Searching…")
    page.evaluate("history.back()")
    expect(box).to_have_value("walrus")
    page.evaluate("releaseReplies()")
    expect(page.get_by_role("status")).to_have_text("1 hit")
    expect(page.locator(".passage mark")).to_have_text(["walrus"])


def test_dragging_over_a_card_selects_its_text(visit):
    page = visit("?q=late&mode=keyword")
    area = page.locator(".passage").bounding_box()
    page.mouse.move(area["x"] + 1, area["y"] + 10)
    page.mouse.down()
    page.mouse.move(area["x"] + 200, area["y"] + 10, steps=2)
    page.mouse.up()
    assert "parrot" in page.evaluate("String(getSelection())")
    assert "chunk=" not in page.evaluate("location.search")


def test_the_two_rankings_stand_side_by_side_and_say_what_is_left_out(visit):
    page = visit("?q=parrot&k=3")
    page.get_by_label("Beside naive").check()
    expect(page.locator("section > h2")).to_contain_text(["focused", "naive"])
    expect(page.locator("#notes")).to_contain_text("notes/edited.txt. Run `latechunk eval`")
    expect(page.get_by_role("link", name="Evaluation")).to_have_attribute("href", "api/report")
    page.locator("section").last.locator(".source a").first.click()
    expect(page.locator(".found").first).to_be_visible()


def test_the_page_asks_for_the_token_once_and_forgives_spaces(locked_client, visit):
    page = visit("?q=late&mode=keyword", locked_client)
    for token, message in (("wrong", "not this server's token"), (f"{TOKEN} ", "1 hit")):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text(message)
    page.reload()
    expect(page.locator(".passage")).to_have_text(["The parrot of late."])
    page.evaluate("sessionStorage.clear()")
