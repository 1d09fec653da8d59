"""Write a BEIR folder of long, near-identical contracts that each name their supplier once.

Every question names a supplier and asks about a clause far from that name, so the clause's own
text does not say which contract is meant. For one seed, the three --named settings give the same
questions and the same answering clauses; the place of the name is what changes.
"""

import argparse
import json
import random
import re
import tomllib
from pathlib import Path

DATA = tomllib.loads(Path(__file__).with_name("contract_clauses.toml").read_text(encoding="utf-8"))
QUESTIONS = 10
MIN_WORDS = 4120


def fill(template: str, seed: int, index: int) -> str:
    """Resolve each {a|b|c}, dealing the options so contracts differ until they run out."""

    def deal(match: re.Match[str]) -> str:
        options = match[1].split("|")
        random.Random(f"{seed}/{match.start()}/{template}").shuffle(options)
        return options[index % len(options)]

    return re.sub(r"\{([^{}]*)\}", deal, " ".join(template.split()))


def contract(named: str, seed: int, index: int) -> tuple[str, list[tuple[str, int, int]]]:
    """Return one contract's text and its (question, start, end) triples."""
    rng = random.Random(f"{seed}/{index}")
    supplier = fill("{" + "|".join(DATA["suppliers"]) + "}", seed, index)
    style = DATA["styles"][(seed + index) % len(DATA["styles"])]

    def render(template: str) -> str:
        text = fill(template, seed, index)
        return text.replace("Supplier", style["role"]).replace("$NAME", supplier)

    later = rng.sample(DATA["later"], len(DATA["later"]))
    sections = [*DATA["opening"], *later, DATA["general"]]
    contents = "\n".join(f"{n}. {render(s['title'])}" for n, s in enumerate(sections, 1))
    cover = [*map(render, DATA["cover"]), f"CONTENTS\n{contents}"]
    preamble = render(DATA["unnamed_preamble"] if named == "section3" else style["preamble"])
    appointment = style["appointment"] if named == "section3" else DATA["unnamed_appointment"]
    paragraphs = [preamble, *cover] if named == "top" else [*cover, preamble]

    answers = []
    for n, section in enumerate(sections, 1):
        paragraphs.append(f"{n}. {render(section['title']).upper()}")
        for m, clause in enumerate(section["clauses"], 1):
            # The closing boilerplate runs only as far as it takes to even out the lengths.
            if section is DATA["general"] and m > 1 and count_words(paragraphs) >= MIN_WORDS:
                break
            body = render(clause["text"].replace("$APPOINTMENT", appointment))
            paragraphs.append(f"{n}.{m} {body}")
            if "ask" in clause:
                answers.append((render(clause["ask"]), paragraphs[-1]))

    text = "\n\n".join([*paragraphs, render(DATA["signature"])]) + "\n"
    asked = rng.sample(answers, QUESTIONS)
    return text, [(ask, text.index(p), text.index(p) + len(p)) for ask, p in asked]


def count_words(paragraphs: list[str]) -> int:
    return sum(len(paragraph.split()) for paragraph in paragraphs)


def write(out: Path, named: str, contracts: int, seed: int) -> None:
    corpus, queries = [], []
    qrels, spans = ["query-id\tcorpus-id\tscore"], ["query-id\tcorpus-id\tstart\tend"]
    for index in range(contracts):
        doc_id = f"contract-{index + 1:02}"
        text, questions = contract(named, seed, index)
        corpus.append(json.dumps({"_id": doc_id, "title": "", "text": text}))
        for n, (question, start, end) in enumerate(questions, 1):
            query_id = f"{doc_id}-q{n:02}"
            queries.append(json.dumps({"_id": query_id, "text": question}))
            qrels.append(f"{query_id}\t{doc_id}\t1")
            spans.append(f"{query_id}\t{doc_id}\t{start}\t{end}")

    (out / "qrels").mkdir(parents=True, exist_ok=True)
    for name, lines in [
        ("corpus.jsonl", corpus),
        ("queries.jsonl", queries),
        ("qrels/test.tsv", qrels),
        ("spans.tsv", spans),
    ]:
        (out / name).write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT", help="folder to write")
    parser.add_argument(
        "--named",
        required=True,
        choices=["top", "cover", "section3"],
        help="name the supplier in the first sentence, after the contents, or in section 3",
    )
    parser.add_argument("--contracts", type=int, default=6, help="how many (default 6)")
    parser.add_argument("--seed", type=int, default=0, help="default 0")
    args = parser.parse_args()
    if not 1 <= args.contracts <= len(DATA["suppliers"]):
        parser.error(f"--contracts must be from 1 to {len(DATA['suppliers'])}, one per supplier")
    write(args.out, args.named, args.contracts, args.seed)


if __name__ == "__main__":
    main()
