"""reStructuredText, which docutils turns into a page. It never opens another file or address."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.core import publish_doctree, publish_from_doctree
from docutils.parsers.rst import Directive, directives, roles
from docutils.parsers.rst.languages import en

from latechunk_assets.documents.builder import DocumentBuilder
from latechunk_assets.documents.decoding import read_text
from latechunk_assets.documents.document import Document
from latechunk_assets.documents.formats.html import add_page
from latechunk_assets.documents.formats.text import refuse_binary
from latechunk_assets.documents.properties import plain_values, properties

_SETTINGS: Mapping[str, Any] = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "line_length_limit": 1_000_000,
    "syntax_highlight": "none",
    "stylesheet_path": [],
    "math_output": "LaTeX",
    "initial_header_level": 2,
    "traceback": True,
}
_DIRECTIVE = re.compile(r"\.\. +([\w:.+-]+?) ?::(?!\S)")
_ROLE = re.compile(r":([\w.+-]+(?::[\w.+-]+)*+):`")
_OPTION = re.compile(r"\s*:[\w-]+:(?!\S)")
_LINK_TARGET = re.compile(r"(?<=\S)\s*<[^<>]*>$|^[~!]")
_NOT_CONTENT = {"contents", "toctree", "index", "highlight", "include", "literalinclude", "raw"}
_CODE = {"code", "code-block", "sourcecode", "doctest", "testcode", "ipython", "math", "graphviz"}


def read(path: Path, doc_id: str) -> Document:
    source = refuse_binary(read_text(path))
    _allow_extensions(source)
    tree = publish_doctree(source, settings_overrides=dict(_SETTINGS))
    # docutils keeps what it cannot parse inside its complaint, which the page would leave out.
    for complaint in list(tree.findall(nodes.system_message)):
        complaint.replace_self(list(complaint.findall(nodes.literal_block)))
    for image in list(tree.findall(nodes.image)):  # The writer could be asked to open it.
        image.parent.remove(image)
    metadata = _fields(tree)
    page = publish_from_doctree(tree, writer="html5", settings_overrides=dict(_SETTINGS))
    builder = DocumentBuilder()
    add_page(builder, page.decode())
    return builder.build(doc_id, tree.get("title"), metadata=metadata)


def _fields(tree: nodes.document) -> dict[str, Any]:
    fields = {}
    for field in (it for info in tree.findall(nodes.docinfo) for it in info.children):
        name, *value = (
            field.children
            if isinstance(field, nodes.field)
            else (nodes.Text(type(field).__name__), field)
        )
        fields[name.astext().lower()] = " ".join(it.astext() for it in value)
    author = fields.pop("author", None) or fields.pop("authors", "").replace("\n\n", ", ")
    return plain_values(fields) | properties(author=author, created=fields.get("date"))


def _allow_extensions(source: str) -> None:
    """Most such files are written for Sphinx, whose directives and roles docutils does not know."""
    for name in {name.lower() for name in _DIRECTIVE.findall(source)}:
        if name not in en.directives or name in _NOT_CONTENT or name in _CODE:
            directives.register_directive(name, _AnyDirective)
    for name in {name.lower() for name in _ROLE.findall(source)} - set(en.roles):
        roles.register_local_role(name, _any_role)


class _AnyDirective(Directive):
    has_content = True

    def run(self) -> list[nodes.Node]:
        name = self.name.lower()
        if name in _NOT_CONTENT:
            return []
        if name in _CODE:
            code = (line for line in self.content if not _OPTION.match(line))
            return [nodes.literal_block(text="\n".join(code))]
        body = nodes.container()
        self.state.nested_parse(self.content, self.content_offset, body)
        return [body]


def _any_role(_name: str, _raw: str, text: str, *_: Any, **__: Any) -> tuple[list[Any], list[Any]]:
    return [nodes.inline(text=_LINK_TARGET.sub("", nodes.unescape(text)))], []
