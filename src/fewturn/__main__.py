from fewturn.cli import main

main()
