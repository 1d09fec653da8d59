"""A LlamaIndex retriever. It needs the extra `llamaindex`."""

import asyncio
from typing import Unpack

from latechunk_assets.errors import needs_extra
from latechunk_assets.retrieval.frameworks import hit_metadata
from latechunk_assets.retrieval.hits import Hit, Hits
from latechunk_assets.retrieval.index import Index, Options, search_options

with needs_extra("llamaindex"):
    from llama_index.core.retrievers import BaseRetriever
    from llama_index.core.schema import (
        NodeRelationship,
        NodeWithScore,
        QueryBundle,
        RelatedNodeInfo,
        TextNode,
    )


class LatechunkRetriever(BaseRetriever):
    """Each hit is a node, with its source as metadata. A language model sees only the citation."""

    def __init__(self, index: Index, **options: Unpack[Options]) -> None:
        search_options(options)  # A wrong option fails here, not in the middle of a query.
        super().__init__()
        self._index, self._options = index, options

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        hits = self._index.search(query_bundle.query_str, **self._options)
        return [NodeWithScore(node=_node(hit, hits), score=hit.score) for hit in hits]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)


def _node(hit: Hit, hits: Hits) -> TextNode:
    metadata = hit_metadata(hit, hits)
    return TextNode(
        id_=hit.chunk_id,
        text=hit.passage,
        metadata=metadata,
        excluded_llm_metadata_keys=[key for key in metadata if key != "citation"],
        relationships={NodeRelationship.SOURCE: RelatedNodeInfo(node_id=hit.doc_id)},
    )
