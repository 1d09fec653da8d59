"""The fields between `---` or `+++` lines at the top of a Markdown file."""

import re
import tomllib
from typing import Any

import yaml

FRONT_MATTER = re.compile(
    r"(---|\+\+\+) *\n"
    r"""(?=(?: *(?:#.*)?\n){0,2}["']?[\w-]+(?: \w+)?["']? *[:=])"""  # Or it is a rule above prose.
    r"((?s:.*?))\n(?:\1|\.\.\.) *$",
    re.MULTILINE,
)


class _Loader(yaml.SafeLoader):
    """Makes a number only of what reads back the same, so `1.10`, `0123` and `NO` stay text."""

    yaml_implicit_resolvers = {}  # noqa: RUF012


for _tag, _pattern in {
    "int": r"0|-?[1-9]\d{0,17}",
    "float": r"-?(?:0|[1-9]\d*)\.(?:\d*[1-9]|0)",
    "bool": "true|True|false|False",
    "null": "null|~|",
    "merge": "<<",
}.items():
    _Loader.add_implicit_resolver(
        f"tag:yaml.org,2002:{_tag}", re.compile(rf"(?:{_pattern})\Z"), None
    )


def fields_of(front_matter: re.Match[str]) -> dict[str, Any]:
    """Raises ValueError, with the place of the mistake."""
    fence, source = front_matter.groups()
    source = "\n" + source  # So that an error counts lines as the file does.
    try:
        fields = tomllib.loads(source) if fence == "+++" else yaml.load(source, _Loader)
    except yaml.YAMLError as error:
        place = getattr(error, "problem_mark", None)
        raise ValueError(f"not valid YAML at line {place.line + 1 if place else 1}") from None
    return fields if isinstance(fields, dict) else {}
