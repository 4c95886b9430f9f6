from shiftdb.cli import main

main()
