"""What only the `dqn` command needs of this problem."""
