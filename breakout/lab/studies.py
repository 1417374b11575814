"""The studies of `dqn ablate` on Atari games. setup.cfg gives each its name."""

from breakout.lab import general_parts
from breakout.lab.nature_games import conclude
from breakout.lab.task import nature_scores
from common.lab.ablate import REPLAY_ARMS, REPLAY_CLAIM, Study

BRIEF = 50_000  # steps: about a minute on one core
OFF = {"n_step": 1, "priority": 0, "action_gap": 0, "caution": 0, "shift": 0} | dict.fromkeys(
    ["dueling", "differences", "centre_rows", "pool", "layer_norm", "life_ends"], False
)

replay = Study(REPLAY_CLAIM, "breakout.tuned", 3, BRIEF, REPLAY_ARMS)
frames = Study(
    "One frame cannot show motion.",
    "breakout.tuned",
    3,
    BRIEF,
    {f"frames={n}": {"frames": n} for n in (1, 2, 4)},
)
improvements = Study(
    "Each change that breakout.tuned makes is worth having.",
    "breakout.tuned",
    3,
    120_000,  # a whole run, since several changes pay only late
    {"all": {}} | {f"without {name}": {name: off} for name, off in OFF.items()},
)
nature_games = Study(
    "One network and one set of settings reach human level on many games.",
    "breakout.general",
    1,
    None,
    {game: {"game": game} for game in nature_scores()},
    conclude,
    keep_checkpoints=False,  # each holds a replay memory
    first_seed=4,  # the recipe was tuned with seeds 0 to 3
)
general = Study(
    "Each part that breakout.general adds is worth having.",
    "breakout.general",
    1,
    200_000,
    general_parts.ARMS,
    general_parts.conclude,
    keep_checkpoints=False,
    first_seed=3,  # not that of the 49 games
)
