"""The `dqn` command and its Python API: training, scoring, watching, reports and sweeps."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from common.lab.evaluation import evaluate
    from common.lab.runs.agents import load_agent
    from common.lab.runs.training import resume, train

__all__ = ["evaluate", "load_agent", "resume", "train"]
MODULES = {"evaluate": "evaluation", "load_agent": "runs.agents"}


def __getattr__(name: str) -> Any:
    """Each is imported on first use, so that `dqn --help` is instant."""
    if name not in __all__:
        raise AttributeError(name)
    return resolve_name(f"common.lab.{MODULES.get(name, 'runs.training')}:{name}")
