from factkeep.cli import main

main(prog_name="factkeep")
