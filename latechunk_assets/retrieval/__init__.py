"""Search one generation: dense, keyword, the two fused, and reranked."""
