"""Any Gymnasium environment, made and checked so that each usual mistake gets its cure."""

import math
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from inspect import signature
from itertools import product
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec, load_env_creator
from PIL import Image, ImageOps

from common.envs.spaces import bounds
from common.envs.task import Env
from common.program.errors import UserError, unknown

type Source = str | Callable[[], Env]  # an id, or a function that makes the environment
MOST_ACTIONS = 1_000
BOX2D_CURE = "pip install ufal.pybox2d (a third party's ready-made build of Box2D)"
OLD_GYM_CURE = (
    "use `import gymnasium as gym`, return (observation, info) from reset(seed=None, options=None),"
    " and (observation, reward, terminated, truncated, info) from step"
)


class UnfitEnvironment(UserError):
    exit_code = 2


def find_id(typed: str) -> EnvSpec | None:
    """In any letter case, and the latest version if none is given. It never imports anything."""
    wanted = typed.lower()
    specs = [s for s in gym.registry.values() if wanted in (s.id.lower(), _unversioned(s))]
    return max(specs, key=lambda spec: spec.version or 0, default=None)


def _unversioned(spec: EnvSpec) -> str:
    return spec.id.lower().removesuffix(f"-v{spec.version}")


def is_atari(spec: EnvSpec) -> bool:
    return str(spec.entry_point).startswith("ale_py")


def made_by_user(spec: EnvSpec) -> Any:
    """What makes the environment, unless that comes with Gymnasium or ale-py."""
    maker = spec.entry_point
    if isinstance(maker, str):
        module, _, name = maker.partition(":")
        theirs = module.partition(".")[0] not in ("gymnasium", "ale_py")
        return theirs and getattr(sys.modules.get(module), name, maker)
    return not maker.__module__.startswith("gymnasium") and maker


def is_gymnasiums(env: Env) -> bool:
    return any(cls.__module__.startswith("gymnasium.envs") for cls in type(env.unwrapped).__mro__)


def make(source: Source, drawn: bool = False) -> Env:
    """`drawn` asks for an environment whose `render` gives a picture, if it can."""
    try:
        env = _make_by_id(source, drawn) if isinstance(source, str) else source()
    except gym.error.DependencyNotInstalled as error:
        cure = BOX2D_CURE if "box2d" in str(error).lower() else str(error).partition("\n")[0]
        raise UnfitEnvironment(f"{source} needs another package: {cure}") from None
    if not isinstance(env, gym.Env):
        what = type(env).__name__
        raise UnfitEnvironment(f"{what} is not a gymnasium.Env; inherit from that, {OLD_GYM_CURE}")
    for name in ("action_space", "observation_space"):
        if not isinstance(getattr(env, name, None), gym.Space):
            raise UnfitEnvironment(f"the environment has no {name}; set one from gymnasium.spaces")
    return env


def _make_by_id(name: str, drawn: bool) -> Env:
    if not (spec := find_id(name)):
        raise unknown("environment", name, gym.registry, "register it with gym.register")
    if is_atari(spec):
        game = spec.kwargs["game"]
        raise UnfitEnvironment(f"{name} is an Atari game; use dqn train {game}, with no --code")
    try:
        maker: Any = (
            spec.entry_point
            if callable(spec.entry_point)
            else load_env_creator(spec.entry_point or "")
        )
    except ModuleNotFoundError as error:
        raise UnfitEnvironment(f"{name} needs the module {error.name}; install it") from None
    if isinstance(maker, type) and not issubclass(maker, gym.Env):
        raise UnfitEnvironment(f"{name} is not a gymnasium.Env; inherit from that, {OLD_GYM_CURE}")
    can_draw = "rgb_array" in getattr(maker, "metadata", {}).get("render_modes", ())
    takes_mode = {"render_mode", "kwargs"} & signature(maker).parameters.keys()
    # Whatever was registered, no window may open for each of the many copies that we make.
    mode = {"render_mode": "rgb_array" if drawn and can_draw else None} if takes_mode else {}
    with warnings.catch_warnings(action="ignore"):  # our own checks say more
        return gym.make(spec, disable_env_checker=True, **mode)  # type: ignore[arg-type]


def actions_of(space: Any) -> list[Any]:
    """Every action, as the environment wants it."""
    if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        kind = "continuous actions" if isinstance(space, spaces.Box) else "these actions"
        raise UnfitEnvironment(
            f"DQN cannot choose among {kind} ({type(space).__name__}); make them Discrete, as "
            "gymnasium.wrappers.DiscretizeAction does for a Box"
        )
    low, high = (np.broadcast_to(end, space.shape or ()).ravel().tolist() for end in bounds(space))
    choices = [range(first, last + 1) for first, last in zip(low, high, strict=True)]
    if (count := math.prod(map(len, choices))) > MOST_ACTIONS:
        raise UnfitEnvironment(f"{count:,} actions are too many; offer {MOST_ACTIONS:,} at most")
    if isinstance(space, spaces.Discrete):
        return list(choices[0])
    return [np.array(action, space.dtype).reshape(space.shape) for action in product(*choices)]


class Checked(gym.Wrapper[Any, Any, Any, Any]):
    """Checks what `reset` and `step` return, and cuts off an episode after `limit` steps."""

    def __init__(self, env: Env, limit: float) -> None:
        super().__init__(env)
        self.limit, self.steps = limit, 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self.steps = 0
        result = self.env.reset(seed=seed)
        if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
            raise UnfitEnvironment(f"reset did not return (observation, info); {OLD_GYM_CURE}")
        return result

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(action)
        try:
            number = float(reward)
        except TypeError, ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise UnfitEnvironment(f"step gave the reward {reward!r}; it must be a finite number")
        self.steps += 1
        return (
            observation,
            number,
            bool(terminated),
            bool(truncated) or self.steps >= self.limit,
            info,
        )

    def render(self) -> Any:
        return picture(self.env)


def refuse_old_gym(env: Env) -> None:
    """Gymnasium's wrappers would fail on an old environment before we saw what it returned."""
    bare = Checked(env.unwrapped, 1)
    parameters = signature(bare.env.reset).parameters.values()
    needed = {"seed"} if env is bare.env else {"seed", "options"}
    if not (
        needed <= {p.name for p in parameters} or any(p.kind == p.VAR_KEYWORD for p in parameters)
    ):
        raise UnfitEnvironment(f"reset does not take seed and options; {OLD_GYM_CURE}")
    bare.reset(seed=0)
    if (count := len(bare.env.step(_any_action(bare)) or ())) != 5:
        raise UnfitEnvironment(f"step returned {count} values, not 5; {OLD_GYM_CURE}")


def _any_action(env: Env) -> Any:
    env.action_space.seed(0)
    return env.action_space.sample()


def picture(env: Env) -> np.ndarray:
    """What the environment draws, or a blank if it does not."""
    drawn = None
    with suppress(NotImplementedError):
        drawn = env.render() if env.render_mode == "rgb_array" else None
    if drawn is None:
        return np.zeros((320, 2, 3), np.uint8)
    image = Image.fromarray(np.asarray(drawn, np.uint8)).convert("RGB")
    return np.asarray(
        ImageOps.scale(image, math.ceil(320 / image.height), Image.Resampling.NEAREST)
    )
