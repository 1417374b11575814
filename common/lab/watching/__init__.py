"""`dqn watch`: games as pictures."""
