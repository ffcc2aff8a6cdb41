from outwright.cli import main

main(prog_name="outwright")
