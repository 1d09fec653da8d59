"""The work behind the assets, as plain functions: read, cut, embed, publish and audit."""
