from visiontest.cli import main

main()
