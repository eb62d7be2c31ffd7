from headway_cli.main import main

main()
