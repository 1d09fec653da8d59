"""Keep long documents searchable, with chunk vectors that know their document."""
