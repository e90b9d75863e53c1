from spanscore.cli.main import main

main()
