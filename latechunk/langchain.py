"""A LangChain retriever. It needs the extra `langchain`."""

from typing import Any, Unpack

from latechunk_assets.errors import needs_extra
from latechunk_assets.retrieval.frameworks import hit_metadata
from latechunk_assets.retrieval.index import Index, Options, search_options

with needs_extra("langchain"):
    from langchain_core.callbacks import CallbackManagerForRetrieverRun
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever


class LatechunkRetriever(BaseRetriever):
    """Each hit is a Document, with its source and score as metadata."""

    index: Index
    options: dict[str, Any]

    def __init__(self, index: Index, **options: Unpack[Options]) -> None:
        search_options(options)  # A wrong option fails here, not in the middle of a chain.
        super().__init__(index=index, options=options)  # type: ignore[call-arg]

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun
    ) -> list[Document]:
        hits = self.index.search(query, **self.options)
        return [
            Document(
                it.passage, id=it.chunk_id, metadata=hit_metadata(it, hits) | {"score": it.score}
            )
            for it in hits
        ]
