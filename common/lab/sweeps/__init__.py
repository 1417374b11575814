"""`dqn sweep`: many runs, here or on a cluster."""
