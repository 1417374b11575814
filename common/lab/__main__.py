"""`python -m common.lab` is `dqn`, for where the command is not on the path."""

from common.lab.cli import main

main()
