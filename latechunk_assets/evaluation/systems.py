"""The systems that are compared: what each is, and how it stands to the search that is live."""

from dataclasses import dataclass
from typing import get_args

from latechunk_assets.choices import Layout, Method, Mode, System
from latechunk_assets.encoding.layouts.methods import largest_chunk
from latechunk_assets.encoding.models.profiles import Profile

MEANINGS: dict[str, str] = {
    "naive": "Each chunk is embedded alone, and ranked by its cosine. The baseline.",
    "naive+head": "Each chunk is embedded after its head: its document's title and opening.",
    "late": "Textbook late chunking: the document is embedded in one pass, then pooled by chunk.",
    "focused": "Chunks are embedded with their head, and damped attention between them.",
    "contextual": "Contextual Retrieval: each chunk is embedded after a language model's note.",
    "bm25": "Keyword search, with no model.",
    "naive+bm25": "Naive vectors, fused with the keywords of the chunk alone.",
    "naive+head+bm25": "The same, with the head in both the vector and the keywords.",
    "contextual+bm25": "The same, with the language model's note in both.",
    "fused": "Your index's vectors and keywords, fused.",
    "hybrid": "Your index's vectors and keywords propose, and each word is scored in context.",
    "reranked": "The top hits, put in order by a cross-encoder.",
}


@dataclass(frozen=True, slots=True)
class Setup:
    """The settings that decide which system a search is."""

    method: Method
    mode: Mode
    rerank: bool = False

    @property
    def system(self) -> System:
        if self.rerank:
            return "reranked"
        systems: dict[Mode, System] = {"dense": self.method, "keyword": "bm25", "hybrid": "hybrid"}
        return systems[self.mode]

    @property
    def parts(self) -> dict[System, str]:
        """The systems that lead from naive to this one, each with the part that it adds."""
        in_context = self.method != "naive"
        parts: dict[System, str] = {}
        if self.mode == "hybrid":
            parts["naive+bm25"] = "keywords"
            if in_context:
                parts["naive+head+bm25"] = "the head"
            parts["fused"] = "context in the vectors" if in_context else "headings as keywords"
            parts["hybrid"] = "context in the scoring"
        elif self.mode == "keyword":
            parts["bm25"] = "keywords instead of vectors"
        elif in_context:
            parts = {"naive+head": "the head", self.method: "context in the vectors"}
        return parts | ({"reranked": "the reranker"} if self.rerank else {})

    def settings_for(self, system: str) -> str:
        """What to change to search with another system. Empty if it is only a comparison."""
        others = [Setup(self.method, mode) for mode in get_args(Mode)]
        others += [Setup(method, "dense") for method in get_args(Method)]
        others.append(Setup(self.method, self.mode, rerank=True))
        wanted = next((other for other in others if other.system == system), self)
        changes = {
            f'embedding.method = "{wanted.method}"': wanted.method != self.method,
            f'search.mode = "{wanted.mode}"': wanted.mode != self.mode,
            f"search.rerank = {str(wanted.rerank).lower()}": wanted.rerank != self.rerank,
        }
        return " and ".join(line for line, differs in changes.items() if differs)


def can_lay_out(profile: Profile, layout: Layout, max_tokens: int) -> bool:
    can_steer = layout != "focused" or not profile.remote_code
    return can_steer and max_tokens <= largest_chunk(profile, layout)
