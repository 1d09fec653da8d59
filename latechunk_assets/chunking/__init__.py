"""Cut a document into chunks, each with its character span and its token span."""
