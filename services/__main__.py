"""`python -m kenward`."""

from .cli import main

main()
