"""Everything that a project keeps: stage tables, vectors, generations and the catalog."""
