"""Chooses a document's title. It is context for every chunk, so none beats a wrong one."""

import re
from collections.abc import Sequence

from latechunk_assets.documents.document import Heading

_MAX_LENGTH = 300
_JUNK = re.compile(
    r"""
      microsoft\ (office\ )?(word|powerpoint|excel)\ -\ .*
    | .*\.(docx?|dotx?|pptx?|xlsx?|pdf|rtf|odt|txt|tex|dvi|ps|indd|qx[dp]|fm|x?html?|md|tmp)
    | [a-z]:\\.* | \S+://\S+ | [\W\d_]* | [0-9a-f-]{16,}
    | (microsoft\ )?(powerpoint|word)([ -](presentation|präsentation|document))?
    | (présentation|presentación\ de|presentazione\ standard\ di|apresentação\ do)\ powerpoint
    | (untitled|unbenannt|sans\ titre|sin\ título)([ -]\w+)?
    | (new\ )?(document|dokument|presentation|slide|folie|diapositive|page|book|layout)\ ?\d*
    | (no\ |document\ )?title | no\ slide\ title | unknown | none | \(?(anonymous|unspecified)\)?
    | (table\ of\ )?contents
    | (united\ states\ )?securities\ and\ exchange\ commission(\ washington.*)?
    """,
    re.IGNORECASE | re.VERBOSE,
)


def choose_title(*candidates: str | None) -> str:
    """The first candidate that a person wrote, rather than a program or a template."""
    for candidate in candidates:
        title = " ".join((candidate or "").split())
        if len(title) <= _MAX_LENGTH and not _JUNK.fullmatch(title):
            return title
    return ""


def top_heading(headings: Sequence[Heading]) -> str:
    """The first heading, if it stands above all others. One chapter among many is no title."""
    if headings and all(headings[0].level < other.level for other in headings[1:]):
        return headings[0].text
    return ""
