"""The `teamgym` command, one file for each subcommand."""
