"""The `dqn` command: run folders, checkpoints, evaluation, reports and sweeps."""

from common.lab.runs.agents import load_agent

__all__ = ["load_agent"]
