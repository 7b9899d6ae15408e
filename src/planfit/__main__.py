from planfit.cli.main import main

main()
