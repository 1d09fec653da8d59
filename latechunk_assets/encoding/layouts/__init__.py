"""How a document's chunks are laid out in windows. Nothing here needs torch."""
