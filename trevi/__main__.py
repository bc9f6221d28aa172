from trevi.cli import main

main()
