"""`dqn eval`."""

import json
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass
from scipy.special import stdtrit
from tqdm import tqdm

from common.lab.play import new_game, play_out
from common.lab.runs.agents import load_agent
from common.program.flags import parse
from common.program.settings import Lowercase, Options, Seed, Whole

AGENT = {"AGENT": "a run folder, or a program's name for the agent that ships with it"}


@dataclass(frozen=True)
class PlayOptions(Options):
    protocol: Annotated[str, Lowercase] | None = None
    """The rules of scoring, where there is a choice. Atari has nature (the usual) and sticky."""
    seed: Seed = 0
    """The first game's seed."""


@dataclass(frozen=True)
class EvalOptions(PlayOptions):
    games: Annotated[Whole, Field(ge=1, le=100_000)] | None = None
    """Games to play: unless given, the protocol's number."""
    json: bool = False
    """Print the result as JSON."""


def evaluate(
    agent: str | Path, protocol: str | None = None, games: int | None = None, seed: int = 0
) -> dict[str, Any]:
    """Raw scores of whole games. `interval` is Student's 95% interval for their mean."""
    player = load_agent(agent)
    rules = player.task.protocol(protocol)
    games = games or rules.games
    played = play_out(new_game(player, seed + i, protocol) for i in range(games))
    scores = np.array([game.score for game in tqdm(played, "games", games, False, disable=None)])
    interval = None
    if games > 1:
        margin = stdtrit(games - 1, 0.975) * scores.std(ddof=1) / games**0.5
        interval = [scores.mean() - margin, scores.mean() + margin]
    return {
        "agent": str(agent),
        "game": player.task.name,
        "protocol": rules.name,
        "rules": rules.rules,
        "games": games,
        "mean": scores.mean(),
        "interval": interval,
        "median": np.median(scores),
        "min": scores.min(),
        "max": scores.max(),
        "scores": scores.tolist(),
        "reference": player.task.references,
        "reference_note": player.task.references_note,
    }


def describe(result: dict[str, Any]) -> str:
    interval = " (95% interval {:.1f} to {:.1f})".format(*result["interval"] or (0, 0))
    lines = [
        "{agent} on {game}, {games} games".format(**result),
        "protocol  {protocol}: {rules}".format(**result),
        f"mean      {result['mean']:.1f}{interval if result['interval'] else ''}",
        "median    {median:g}, range {min:g} to {max:g}".format(**result),
    ]
    if scores := ", ".join(f"{who} {score:g}" for who, score in result["reference"].items()):
        lines.append(f"compare   {scores} ({result['reference_note']})".removesuffix(" ()"))
    return "\n".join(lines)


def eval_command(arguments: list[str]) -> None:
    """Score an agent over whole games, beside random, human and published scores."""
    options, agent = parse("dqn eval", eval_command.__doc__, EvalOptions, arguments, **AGENT)
    result = evaluate(agent, options.protocol, options.games, options.seed)
    print(json.dumps(result, indent=2) if options.json else describe(result))
