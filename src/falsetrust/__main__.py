from falsetrust.cli import main

main()
