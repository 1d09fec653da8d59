"""Groups a page's runs of characters into spans, with each raised or lowered part marked."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from latechunk_assets.documents.formats.pdf.characters import LINE_END_HYPHEN, Characters, Run
from latechunk_assets.documents.formats.pdf.page import WIDE_GAP, Frame, Page, Span, Word
from latechunk_assets.documents.formats.symbol_fonts import as_drawn, private_as_drawn
from latechunk_assets.documents.scripts import Script, join_scripts

_CLEAN = {
    **dict.fromkeys([*range(32), *range(0x7F, 0xA0), 0x200B, 0xFEFF, 0xFFFE, 0xFFFF]),
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)},
    ord(LINE_END_HYPHEN): "-",
}
_BULLETS = ("\uf0a7", "\uf0b7", "\uf0d8")
"""Word's, in whichever symbol font stands in for its own."""
_PRIVATE_SYMBOL = re.compile("[\uf020-\uf0ff]")
_SYMBOL_FONT = re.compile(r"(?:open)?(symbol|wingdings|webdings) ?([23])?", re.IGNORECASE)
_MAX_SCRIPT_LENGTH = 20
_MAX_HOSTS = 40
_BAND = 5
_MAX_LABELS_LENGTH = 400
"""More turned text than this is no set of labels, but a part of the page printed sideways."""


def set_page(characters: Characters, runs: list[Run]) -> tuple[Page, Frame]:
    """The page's text, and the frame in which most of it is upright."""
    runs, overprinted = _printed_once(runs)
    layers: defaultdict[int | None, list[Span]] = defaultdict(list)
    for group in _with_stray_scripts(list(_groups(characters.text, runs))):
        if span := _span(characters, group, overprinted):
            layers[None if group[0].slanted else group[0].turns].append(span)
    asides = layers.pop(None, [])
    lengths = Counter(
        {turns: _length(spans) for turns, spans in layers.items() if turns is not None}
    )
    frame = characters.frames[max(lengths, key=lengths.__getitem__, default=0)]
    page = Page(layers.pop(frame.turns, []), frame.height, asides=asides)
    left, right = page.margins()
    for turns, spans in layers.items():
        assert turns is not None
        if lengths[turns] > _MAX_LABELS_LENGTH:
            below = page.height
            page.spans += (replace(span, baseline=span.baseline + below) for span in spans)
            page.height += characters.frames[turns].height
            continue
        for span in spans:
            placed = _turned(span, characters.frames[turns], frame)
            # Within the text it heads a narrow column or an axis. In the margin it is a stamp.
            (page.spans if left < placed.centre < right else page.asides).append(placed)
    return page, frame


def _length(spans: list[Span]) -> int:
    return sum(map(len, {span.text for span in spans}))


def _turned(span: Span, own: Frame, main: Frame) -> Span:
    """Where a span of another direction lies among the main text."""
    width, height = Frame(own.box, own.turns + 1).height, own.height
    relative = Frame((0, 0, width, height), (main.turns - own.turns) % 4)
    foot = height - span.baseline
    left, _, right, bottom = relative.area(span.left, foot, span.right, foot + 0.7 * span.size)
    return replace(span, left=left, right=right, baseline=bottom, words=())


def _printed_once(runs: list[Run]) -> tuple[list[Run], set[int]]:
    """Drop the second pass that fakes bold type or a shadow. Also gives where the first starts."""
    seen: defaultdict[tuple[str, int], list[Run]] = defaultdict(list)
    kept, overprinted = [], set()
    for run in runs:
        band = int(run.baseline // _BAND)
        earlier = seen.get((run.text, band), ())
        if first := earlier and next((it for it in earlier[-200:] if _is_copy(run, it)), None):
            overprinted.add(first.start)
        else:
            seen[run.text, band].append(run)
            seen[run.text, band + (1 if run.baseline % _BAND > _BAND / 2 else -1)].append(run)
            kept.append(run)
    return kept, overprinted


def _is_copy(run: Run, first: Run) -> bool:
    reach = min(0.2 * run.size, (run.right - run.left) / 2)
    return abs(first.left - run.left) <= reach and abs(first.baseline - run.baseline) <= reach


def _groups(text: str, runs: list[Run]) -> Iterator[list[Run]]:
    """Runs that follow each other on one line, with no wide gap."""
    group: list[Run] = []
    if not runs:
        return
    main, left, right = runs[0], runs[0].left, runs[0].right
    for run in runs:
        alike = (run.baseline, run.size, run.turns) == (main.baseline, main.size, main.turns)
        if alike and group and 0 <= run.left - right < run.size:
            group.append(run)  # The next word, which nearly every run is.
            right = run.right
            continue
        if run.slanted:
            joins = main.slanted and not (group and "\n" in text[group[-1].end : run.start])
        else:
            size = max(main.size, run.size)
            joins = (
                not main.slanted
                and run.turns == main.turns
                and max(run.left - right, left - run.right) <= WIDE_GAP * min(size, 2 * main.size)
                and _shares_line(main, run)
            )
        if group and not joins:
            yield group
            group, main, left, right = [], run, run.left, run.right
        group.append(run)
        left, right = min(left, run.left), max(right, run.right)
        if run.size > main.size:
            main = run
    yield group


def _with_stray_scripts(groups: list[list[Run]]) -> list[list[Run]]:
    """Browsers draw raised text after the rest of the page. Put each piece back in its line."""
    hosts = sorted(groups, key=lambda group: group[-1].baseline)
    baselines = [group[-1].baseline for group in hosts]
    moved = set()
    for group in groups:
        mark = group[0]
        if mark.slanted or group[-1].end - mark.start > 8:
            continue
        start = bisect_right(baselines, mark.baseline + 0.15 * mark.size)
        for host in hosts[start : bisect_right(baselines, mark.baseline + mark.size)][:_MAX_HOSTS]:
            at = next((at for at, run in enumerate(host, 1) if _is_script_of(mark, run)), 0)
            if at and id(host) not in moved:
                host[at:at] = group
                moved.add(id(group))
                break
    return [group for group in groups if id(group) not in moved]


def _is_script_of(mark: Run, run: Run) -> bool:
    follows = -0.1 * run.size < mark.left - run.right < 0.5 * run.size
    return follows and mark.size < 0.85 * run.size and mark.turns == run.turns


def _shares_line(main: Run, run: Run) -> bool:
    if run.baseline == main.baseline:
        return True
    large, small = (run, main) if run.size > main.size else (main, run)
    rise = (large.baseline - small.baseline) / large.size
    return abs(rise) < 0.3 or -0.4 < rise < (0.65 if small.size < large.size else 0.55)


def _span(characters: Characters, runs: list[Run], overprinted: set[int]) -> Span | None:
    main = _main(runs)
    scripts = [
        Script.PLAIN if run.baseline == main.baseline else _script(run, main) for run in runs
    ]
    words = _words(characters, runs, scripts)
    if not words:
        return None
    level = [run for run, script in zip(runs, scripts, strict=True) if script is Script.PLAIN]
    return Span(
        # A space at the end of a line tells Korean words apart from the halves of one.
        " ".join([word.text for word in words])
        + " " * characters.text.startswith(" ", runs[-1].end),
        min([word.left for word in words]),
        max([word.right for word in words]),
        main.baseline,
        main.size,
        bold=all(
            run.start in overprinted or characters.is_bold(run.start)
            for run in (level[0], level[len(level) // 2], level[-1])
        ),
        words=tuple(words),
        faint=characters.is_faint(main.start),
    )


def _words(characters: Characters, runs: list[Run], scripts: list[Script]) -> list[Word]:
    """A script belongs to the word before it, even after a space."""
    words: list[Word] = []
    pieces: list[tuple[str, Script]] = []
    before = None
    for run, script in zip(runs, scripts, strict=True):
        if not (text := _cleaned(run, characters)):
            continue
        spaced = before is None or _is_spaced(characters.text, before, run)
        if before is None or (spaced and script is Script.PLAIN):
            pieces = [(text, Script.NOTE if script is Script.SUPER else script)]
            written = text if script is Script.PLAIN else join_scripts(pieces)
            words.append(Word(written, run.left, run.right))
        else:
            pieces.append((" " * spaced + text, script))
            left, right = min(words[-1].left, run.left), max(words[-1].right, run.right)
            words[-1] = Word(join_scripts(pieces), left, right)
            if len(pieces) > _MAX_SCRIPT_LENGTH:
                pieces = [(words[-1].text, Script.PLAIN)]
        before = run
    return words


def _main(runs: list[Run]) -> Run:
    """A run in the line's own type: not a script, a bullet or a drop capital."""
    if len({(run.size, run.baseline) for run in runs}) == 1:
        return runs[0]
    lengths: Counter[tuple[float, int]] = Counter()
    for run in runs:
        lengths[run.size, round(run.baseline)] += len(run.text)
    usual = max(runs, key=lambda run: lengths[run.size, round(run.baseline)])
    if lengths[usual.size, round(usual.baseline)] > _MAX_SCRIPT_LENGTH:
        return usual
    return max(runs, key=lambda run: (run.size, run.baseline))


def _script(run: Run, main: Run) -> Script:
    rise = (main.baseline - run.baseline) / main.size
    if run.slanted or run.size > main.size or run.text in "•·▪◦'’\"”":
        return Script.PLAIN
    smaller = run.size < 0.9 * main.size
    if rise > (0.15 if smaller else 0.28):
        return Script.SUPER
    return Script.SUB if smaller and rise < -0.1 else Script.PLAIN


def _is_spaced(text: str, before: Run, after: Run) -> bool:
    """PDFium breaks the line where it rises or falls, which says nothing of a space."""
    between = text[before.end : after.start] if 0 <= after.start - before.end < 8 else ""
    if between == " " or between.replace("\r\n", ""):
        return True
    gap = max(after.left - before.right, before.left - after.right)
    return gap > 0.15 * max(before.size, after.size) and not after.slanted


def _cleaned(run: Run, characters: Characters) -> str:
    text = run.text
    if len(text) > 1 and text.isascii() and text.isprintable():
        return text
    if text in _BULLETS:
        return "•"
    private = _PRIVATE_SYMBOL.search(text)
    if private or (len(text) == 1 and " " < text <= "\xff"):
        font = _SYMBOL_FONT.match(characters.font(run.start + (private.start() if private else 0)))
        name = " ".join(filter(None, font.groups())) if font else ""
        # PDFium knows the Symbol font's plain codes, and no others.
        text = (as_drawn if len(text) == 1 and "ding" in name else private_as_drawn)(text, name)
    return text.translate(_CLEAN).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
