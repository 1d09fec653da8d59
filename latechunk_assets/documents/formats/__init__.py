"""One module per file format, each with a `read(path, doc_id)`."""
