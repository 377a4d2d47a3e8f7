from opwatch.cli import main

main()
