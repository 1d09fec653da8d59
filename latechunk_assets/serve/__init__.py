"""The index for other programs: an HTTP API with a search page, and an MCP server."""
