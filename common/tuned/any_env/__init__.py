"""One recipe for any Gymnasium environment with discrete actions."""

from common.tuned.any_env.program import AnyEnvironment
from common.tuned.any_env.recipe import Settings

__all__ = ["AnyEnvironment", "Settings"]
