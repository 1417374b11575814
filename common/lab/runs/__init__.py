"""Run folders: training into one, resuming it, and loading its agent."""
