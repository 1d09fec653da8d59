"""The examples in the README and in docs/, with a tiny model in place of the default one."""

import re
import shlex
from functools import partial
from pathlib import Path

import dagster as dg
import pytest
from click.testing import CliRunner
from support import prose

import latechunk
from latechunk_assets.cli import main

CHECKOUT = Path(__file__).parents[2]
README = CHECKOUT / "README.md"
PAGES = [README, *sorted(CHECKOUT.glob("docs/*.md"))]
# A block that needs a server has this line above it, and is only compiled here.
NOT_RUN = "<!-- needs a server -->"
NEVER_ENDING = {"ui", "serve", "mcp"}


def blocks(page, language):
    pattern = rf"^({NOT_RUN}\n+)?```{language}\n(.*?)^```"
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.M | re.S)


def commands(page):
    lines = "".join(code for _, code in blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(it, comments=True)[1:] for it in lines if it.startswith("latechunk ")]


def pages(wanted):
    return pytest.mark.parametrize("page", list(filter(wanted, PAGES)), ids=lambda it: it.name)


@pages(partial(blocks, language="python"))
def test_python_blocks_run_in_order(page, site, tiny_model, monkeypatch):
    site.write("acme.md", f"# Acme\n\n{prose(0)}\n\nAcme needs six months' notice.")
    site.update()
    monkeypatch.chdir(site.folder)
    for name in ("embed_chunks", "embed_query"):
        monkeypatch.setattr(latechunk, name, partial(getattr(latechunk, name), model=tiny_model))
    names = {"__name__": "example"}
    for is_not_run, code in blocks(page, "python"):
        compiled = compile(code, page.name, "exec")
        if not is_not_run:
            exec(compiled, names)
    if "defs" in names:
        dg.Definitions.validate_loadable(names["defs"])
    if "answer" in names:
        assert_cites_its_source(names["answer"], site)


def assert_cites_its_source(answer, site):
    def complete(prompt):
        assert "Acme needs six months' notice." in prompt
        return "Six months [1]."

    site.set(search={"mode": "keyword"})  # A random model finds nothing by meaning.
    assert answer("months notice", complete) == "Six months [1].\n[1] acme.md > Acme"
    assert answer("Neptune", complete) == "The documents do not seem to say."


@pages(commands)
def test_commands_and_their_options_exist(page):
    for name, *arguments in commands(page):
        assert main.commands[name].make_context(name, arguments)


def test_the_readme_leads_from_a_folder_to_a_search(tmp_path, choose_model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = {}
    for name, *arguments in commands(README):
        if name == "init":
            source = tmp_path / arguments[0].replace("~", "home")
            source.mkdir(parents=True)
            (source / "acme.txt").write_text("Acme needs six months' notice.")
            arguments[0] = str(source)
        if name not in NEVER_ENDING:
            result = CliRunner().invoke(main, [name, *arguments], catch_exceptions=False)
            assert result.exit_code == 0, result.output
            printed[name] = result.stdout
        if name == "init":
            choose_model(tmp_path)
    assert "Acme needs six months' notice." in printed["search"]
