from uncertc.cli import main

main()
