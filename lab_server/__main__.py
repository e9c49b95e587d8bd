from lab_server.cli import main

main()
