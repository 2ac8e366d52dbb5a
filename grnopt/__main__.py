from grnopt.cli import main

main()
