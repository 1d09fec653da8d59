"""From the source's files to rows of documents."""
