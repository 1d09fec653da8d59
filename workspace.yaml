load_from:
  - python_module: latechunk_assets.definitions
