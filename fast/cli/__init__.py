"""The `gemcount` command. `main` parses arguments; each group of commands has a module."""
