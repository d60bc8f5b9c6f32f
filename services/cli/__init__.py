"""The `kenward` command."""
