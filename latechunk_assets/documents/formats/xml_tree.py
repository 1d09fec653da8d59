"""XML without its namespaces, of which office files have several for the same thing."""

from collections.abc import Container, Iterator
from functools import lru_cache
from xml.etree import ElementTree
from xml.etree.ElementTree import Element


def parse_xml(data: bytes) -> Element:
    """Tags and attributes go by their local names. One that links to another part keeps `r:`."""
    root = ElementTree.fromstring(data)
    for element in root.iter():
        element.tag = _local(element.tag)
        if element.keys():
            element.attrib = {_local(name): value for name, value in element.items()}
    return root


def outermost(parent: Element, *tags: str, skip: Container[str] = ()) -> Iterator[Element]:
    """Elements with one of these tags, whatever wraps them."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif len(child) and child.tag not in skip:
            yield from outermost(child, *tags, skip=skip)


def below(element: Element | None, *path: str) -> Element | None:
    for tag in path:
        if element is None:
            break
        element = element.find(tag)
    return element


def setting(element: Element | None, *path: str, attribute: str = "val") -> str | None:
    """The value of a property below `element`: None without it, and "" if it is only present."""
    found = below(element, *path)
    return None if found is None else found.get(attribute, "")


def is_on(value: str | None) -> bool:
    return value not in (None, "0", "false", "off")


def whole_number(value: str | None, default: int = 0) -> int:
    """Programs that write these files also leave numbers empty, or write them as `2.0`."""
    try:
        return int(float(value or ""))
    except (ValueError, OverflowError):
        return default


@lru_cache(maxsize=4096)
def _local(name: str) -> str:
    namespace, _, local = name.rpartition("}")
    is_link = namespace.endswith("/relationships") and "/package/" not in namespace
    return f"r:{local}" if is_link else local
