from latechunk_assets.cli import main

main()
