"""What the two articles print and say about Breakout."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from breakout import dqn, general, nature_dqn, random_play
from breakout.lab.nature_games import at_human_level, results
from breakout.lab.task import REFERENCE, human_share, nature_scores
from common.claims import WITHIN, Claim, run_quietly, same, verdict, wrong
from common.envs.old_gym import V0_STEP_LIMIT, old_atari
from common.events import Tally
from common.lab.ablate import our_scores
from common.lab.evaluation import evaluate
from common.lab.runs.agents import bundled
from common.lab.runs.data import read_run
from common.preprocessing import preprocessing_image


def the_game() -> Iterator[Claim]:
    env = old_atari()
    screen, info = env.reset(seed=0)
    yield same("Breakout: a frame's shape", (210, 160, 3), screen.shape)
    yield same("Breakout: lives", 5, info["lives"])
    actions = len(env.get_wrapper_attr("get_action_meanings")())
    yield Claim("Breakout: actions", "6 (in 2016)", str(actions), verdict(actions == 4, wrong(25)))


def preprocessing() -> Claim:
    with np.load(REFERENCE / "imresize.npz") as old:
        ours = list(map(preprocessing_image, old["frames"]))
        identical = sum(map(np.array_equal, ours, old["outputs"], strict=True))
    return Claim(
        "Breakout: preprocessing_image",
        "80 x 80 in [0, 1], by SciPy's imresize",
        f"{identical} of {len(ours)} reference frames bit for bit",
        verdict(identical == len(ours)),
    )


def at_random() -> Iterator[Claim]:
    cut_short, _ = run_quietly(random_play.play(random_play.Settings()))
    printed = sum("finished" in episode.line for episode in cut_short)
    ours = f"printed in {printed} of {len(cut_short)} episodes"
    claim = 'Random play: "Episode finished after..."'
    yield Claim(claim, "printed when a game ends", ours, verdict(printed == 0, wrong(24)))

    games, _ = run_quietly(random_play.play(random_play.Settings(max_steps=V0_STEP_LIMIT)))
    old = json.loads((REFERENCE / "random_play.json").read_bytes())["score"]
    mean = np.mean([game.score for game in games])
    close = abs(mean - np.mean(old)) < 3 * np.std(old) / len(games) ** 0.5
    article = f"very low (reference data: {np.mean(old):.2f})"
    ours = f"{mean:.2f} over {len(games)} games"
    yield Claim("Random play: score of a whole game", article, ours, verdict(close, WITHIN))


def network(claim: str, program: Any, settings: Any, parameters: int) -> Claim:
    """Train on real frames for a moment: every layer of the listing's network must move."""
    agent = program.build(settings)
    before = {name: w.copy() for name, w in agent.sess.get_weights().items()}
    run_quietly(program.train(agent, settings, Tally()), settings.budget)
    after = agent.sess.get_weights()
    moved = sum(np.isfinite(w).all() and (w != before[name]).any() for name, w in after.items())
    size = sum(w.size for w in after.values())
    agent.sess.close()
    ours = f"{size:,}; real updates moved {moved} of {len(after)} variables"
    holds = size == parameters and moved == len(after)
    return Claim(claim, f"layers with {parameters:,} parameters", ours, verdict(holds))


def it_learns() -> Claim:
    """Play the agent that ships. Three games are enough to tell it from random play."""
    run = read_run(bundled("breakout.nature_dqn"))
    result = evaluate(run, games=3)
    mean, at_random = result["mean"], result["reference"]["random"]
    hours = run.episodes["seconds"][-1] / 3600
    ours = (
        f"with --preset quick, {hours:.1f} hours on one core; "
        f"{mean:.1f} over 3 games, where random play gets {at_random}"
    )
    claim = "Breakout: the second article's DQN learns"
    return Claim(claim, "in 10 to 30 hours", ours, verdict(mean > 4 * at_random, "stored agent"))


def nature_paper() -> Iterator[Claim]:
    level = [human_share(game, known["Nature DQN"]) for game, known in nature_scores().items()]
    claim = "Nature DQN, from its published table: games"
    yield same(f"{claim} at 75% of human", "29 of 49", at_human_level(level))
    above = sum(share > 1 for share in level)
    yield same(f"{claim} above human", "23 of 49", f"{above} of {len(level)}")

    stored = at_human_level([row.ours for row in results(our_scores("nature-games"))])
    ours = f"{stored} that we have run, after {general.Settings().steps:,} steps each"
    claim = "One recipe for every game: games at 75% of human"
    yield Claim(claim, "29 of 49, after 50 million steps each", ours, "stored data")


def claims(seeds: int | None) -> Iterator[Claim]:
    yield from the_game()
    yield preprocessing()
    yield from at_random()
    brief = dqn.Settings(steps=101, learn_start=49, fit_every=50)
    yield network("Breakout: the first article's network", dqn, brief, 52_483_940)
    briefly = nature_dqn.Settings(steps=200, learn_start=100, memory_size=1000)
    yield network("Breakout: the second article's network", nature_dqn, briefly, 1_686_180)
    yield it_learns()
    yield from nature_paper()
