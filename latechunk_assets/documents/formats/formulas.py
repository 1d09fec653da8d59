"""Formulas on one line, as people type them: `1/4`, `x^2`, `√(a+b)`."""

import re
import unicodedata
from xml.etree.ElementTree import Element

from latechunk_assets.documents.formats.xml_tree import is_on, setting

OLD_FORMULA = "a formula of the old Equation Editor, which cannot be read; convert it in Office"
_ONE_TERM = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|\([^()]*\)|.")
# Stands where a space is needed only between two letters or digits: 2½ must not become 21/2.
_EDGE = "\x1f"
_INVISIBLE = dict.fromkeys(range(0x2061, 0x2065), _EDGE)
_STYLED_LETTER = re.compile("[\U0001d400-\U0001d7ff\u210e]")


def office_math(formula: Element) -> str:
    """A formula of Word or PowerPoint."""
    return _finished(_office(formula))


def mathml(formula: Element) -> str:
    """A formula of a web page, an e-book or an OpenDocument file."""
    return _finished(_mathml(formula))


def _office(node: Element) -> str:
    def part(tag: str) -> str:
        return "".join(map(_office, node.findall(tag)))

    def option(name: str, default: str) -> str:
        value = setting(node, f"{node.tag}Pr", name)
        return default if value is None else value

    match node.tag:
        case "t":
            return node.text or ""
        case "del" | "moveFrom":
            return ""
        case "f" if option("type", "") == "noBar":
            return f"{part('num')}, {part('den')}"
        case "f":
            return _fraction(part("num"), part("den"))
        case "sSub" | "sSup" | "sSubSup":
            return _scripted(part("e"), part("sub"), part("sup"))
        case "sPre":
            return _scripted("", part("sub"), part("sup")) + part("e")
        case "limLow":
            return _scripted(part("e"), part("lim"), "")
        case "limUpp":
            return _scripted(part("e"), "", part("lim"))
        case "nary":
            return f"{_scripted(option('chr', '∫'), part('sub'), part('sup'))} {part('e')}"
        case "rad":
            return _root(part("e"), "" if is_on(option("degHide", "0")) else part("deg"))
        case "d":
            inside = option("sepChr", "|").join(map(_office, node.findall("e")))
            return option("begChr", "(") + inside + option("endChr", ")")
        case "func":
            return _EDGE + part("fName") + _EDGE + part("e")
        case "acc":
            return _term(part("e")) + option("chr", "\u0302")
        case "bar":
            return _term(part("e")) + "\u0305"
        case "mr":
            return ", ".join(map(_office, node.findall("e")))
        case "m" | "eqArr" | "oMathPara":
            return "; ".join(filter(None, map(_office, node)))
    return "".join(map(_office, node))


def _mathml(node: Element) -> str:
    if node.tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    parts = [_mathml(child) for child in node]
    first, second, third = [*parts, "", "", ""][:3]
    match node.tag:
        case "mfrac":
            return _fraction(first, second)
        case "msub" | "munder" | "msubsup" | "munderover":
            return _scripted(first, second, third)
        case "msup" | "mover":
            return _scripted(first, "", second)
        case "mmultiscripts":
            return first + "".join(map(_scripted, [""] * len(parts), parts[1::2], parts[2::2]))
        case "msqrt":
            return _root("".join(parts), "")
        case "mroot":
            return _root(first, second)
        case "mfenced":
            return node.get("open", "(") + ", ".join(parts) + node.get("close", ")")
        case "mtr":
            return ", ".join(parts)
        case "mtable":
            return "; ".join(parts)
        case "mspace":
            return " "
        case "mtext":
            return _EDGE + "".join(node.itertext()) + _EDGE
    return (node.text or "").strip() + "".join(parts)


def _fraction(above: str, below: str) -> str:
    return f"{_EDGE}{_term(above)}/{_term(below)}{_EDGE}"


def _scripted(base: str, lowered: str, raised: str) -> str:
    scripts = (sign + _term(text) for sign, text in (("_", lowered), ("^", raised)) if text)
    return _term(base) + "".join(scripts) + _EDGE


def _root(inside: str, degree: str) -> str:
    return _scripted(inside, "", f"1/{_term(degree)}") if degree else f"√{_term(inside)}{_EDGE}"


def _term(text: str) -> str:
    text = text.strip()
    return text if not text or _ONE_TERM.fullmatch(text) else f"({text})"


def _finished(text: str) -> str:
    text = _STYLED_LETTER.sub(lambda letter: unicodedata.normalize("NFKC", letter[0]), text)
    text = re.sub(rf"(?<=[\w)]){_EDGE}+(?=[\w(])", " ", text.translate(_INVISIBLE))
    return " ".join(text.replace(_EDGE, "").split())
