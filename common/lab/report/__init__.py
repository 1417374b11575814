"""`dqn report`: one page about one or more runs. Notebooks can draw each of its figures."""
