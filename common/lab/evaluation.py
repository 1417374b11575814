"""`dqn eval`."""

import json
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field
from pydantic.dataclasses import dataclass
from scipy.special import stdtrit
from tqdm import tqdm

from common.envs.task import Task
from common.lab.play import new_game, play_out
from common.lab.runs.agents import load_agent
from common.lab.user_code import Code
from common.program.flags import parse
from common.program.player import Player
from common.program.settings import Lowercase, Options, Seed, Whole

AGENT = {"AGENT": "a run folder, or a program's name for the agent that ships with it"}


@dataclass(frozen=True)
class PlayOptions(Options):
    protocol: Annotated[str, Lowercase] | None = None
    """The rules of scoring, where there is a choice. Atari has nature (the usual) and sticky."""
    seed: Seed = 0
    """The first game's seed."""
    code: str | None = None
    """Your own .py file or module, if the run needs it. It is run first."""


@dataclass(frozen=True)
class EvalOptions(PlayOptions):
    games: Annotated[Whole, Field(ge=1, le=100_000)] | None = None
    """Games to play: unless given, the protocol's number."""
    json: bool = False
    """Print the result as JSON."""


def mean_interval(values: ArrayLike) -> list[float] | None:
    """Student's 95% interval for the mean. Unlike a bootstrap, it holds for a few values too."""
    values = np.asarray(values)
    if (n := len(values)) < 2:
        return None
    margin = stdtrit(n - 1, 0.975) * values.std(ddof=1) / n**0.5
    return [float(values.mean() - margin), float(values.mean() + margin)]


def scores_of(player: Player, protocol: str | None, games: int, seed: int = 0) -> np.ndarray:
    played = play_out(new_game(player, seed + i, protocol, drawn=False) for i in range(games))
    return np.array([game.score for game in tqdm(played, "games", games, False, disable=None)])


def references(task: Task, protocol: str | None, games: int) -> dict[str, float]:
    """The task's own. Where nobody has published random play's score, it is measured."""
    if "random" in task.references:
        return dict(task.references)
    rng, n_actions = np.random.RandomState(0), len(task.action_names)
    dice = Player(task, lambda states: rng.rand(len(states), n_actions), lambda _: np.empty(0))
    mean = scores_of(dice, protocol, min(games, 30)).mean()
    return {"random": float(f"{mean:.4g}"), **task.references}


def evaluate(
    agent: Any,
    protocol: str | None = None,
    games: int | None = None,
    seed: int = 0,
    code: Code | None = None,
) -> dict[str, Any]:
    """Raw scores of whole games. `agent` is a run, its folder, or a program's name."""
    player = load_agent(agent, code=code)
    rules = player.task.protocol(protocol)
    games = games or rules.games
    scores = scores_of(player, protocol, games, seed)
    return {
        "agent": str(getattr(agent, "folder", agent)),
        "game": player.task.name,
        "protocol": rules.name,
        "rules": rules.rules,
        "games": games,
        "mean": float(scores.mean()),
        "interval": mean_interval(scores),
        "median": float(np.median(scores)),
        "min": float(scores.min()),
        "max": float(scores.max()),
        "scores": scores.tolist(),
        "reference": references(player.task, protocol, games),
        "reference_note": player.task.references_note,
    }


def rounded(score: float) -> str:
    """One decimal, or two figures where scores are small."""
    return f"{score:.1f}" if abs(score) >= 1 or not score else f"{score:.2g}"


def describe(result: dict[str, Any]) -> str:
    interval = f" (95% interval {' to '.join(map(rounded, result['interval'] or ()))})"
    lines = [
        "{agent} on {game}, {games} games".format(**result),
        "protocol  {protocol}: {rules}".format(**result),
        f"mean      {rounded(result['mean'])}{interval if result['interval'] else ''}",
        "median    {median:g}, range {min:g} to {max:g}".format(**result),
    ]
    if scores := ", ".join(f"{who} {score:g}" for who, score in result["reference"].items()):
        lines.append(f"compare   {scores} ({result['reference_note']})".removesuffix(" ()"))
    return "\n".join(lines)


def eval_command(arguments: list[str]) -> None:
    """Score an agent over whole games, beside random, human and published scores."""
    options, agent = parse("dqn eval", eval_command.__doc__, EvalOptions, arguments, **AGENT)
    result = evaluate(agent, options.protocol, options.games, options.seed, options.code)
    print(json.dumps(result, indent=2) if options.json else describe(result))
