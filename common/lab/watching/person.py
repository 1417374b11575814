"""`dqn play`: a person at the keyboard, against an agent's score."""

from collections.abc import Sequence

import numpy as np

from common.lab import programs
from common.lab.evaluation import AGENT, PlayOptions
from common.lab.play import Game, new_game
from common.lab.runs.agents import load_agent
from common.lab.watching.drawing import PANEL_WIDTH, text_panel
from common.program.errors import UsageError
from common.program.flags import Parser, checked
from common.program.window import Window

KEY_OF = {"up": "up", "down": "down", "left": "left", "right": "right", "fire": "space"}
IDLE = ("noop", "coast")


def keys_of(names: Sequence[str]) -> list[set[str]]:
    """For each action, the keys to hold: arrows and space if its name says so, or else a digit."""
    keys = [{key for word, key in KEY_OF.items() if word in name} for name in names]
    if all(held or name in IDLE for held, name in zip(keys, names, strict=True)):
        return keys
    if len(names) > 10:
        raise UsageError(f"{len(names)} actions are more than the ten digit keys; use `dqn watch`")
    return [{str((i + 1) % 10)} for i in range(len(names))]


def chosen(keys: list[set[str]], down: set[str]) -> int:
    """The action that uses the most of the keys that are down, and no others."""
    return max(range(len(keys)), key=lambda i: len(keys[i]) if keys[i] <= down else -1)


def play_command(arguments: list[str]) -> None:
    """Play a game from the keyboard, and see whether you beat the agent."""
    parser = Parser("dqn play", play_command.__doc__, PlayOptions)
    usual = next(name for name in programs.names() if name.endswith(".tuned"))
    parser.add_argument("agent", nargs="?", default=usual, help=f"{AGENT['AGENT']} ({usual})")
    typed = parser.values(arguments)
    options = checked(PlayOptions, typed)
    player = load_agent(typed["agent"], code=options.code)
    task, keys = player.task, keys_of(player.task.action_names)
    fair = task.make_env_for_people
    yours = Game(player, fair(), options.seed) if fair else new_game(player, options.seed)
    window = Window(yours.steps_a_second, instead="play on a computer with a screen")
    theirs = new_game(player, options.seed, options.protocol)
    for _ in theirs:
        pass

    scores = [
        f"{who} {score:g}" for who, score in {"The agent": theirs.score, **task.references}.items()
    ]
    alone = [
        (*held, name) for held, name in zip(keys, task.action_names, strict=True) if len(held) == 1
    ]
    legend = [*scores, "", *(f"Key {key}: {name}" for key, name in alone)]
    any_key: set[str] = set().union(*keys)
    wait_for, prompt = any_key, "Press a key to begin"
    while not yours.over:
        screen = yours.env.render()
        lines = [f"You {yours.score:g}", *legend, "", prompt]
        if not window.show(
            np.hstack([screen, text_panel(PANEL_WIDTH, len(screen), lines)]), wait_for
        ):
            break
        action = chosen(keys, window.held | window.tapped)
        yours.step(task.actions[action] if task.actions else action)
        # A game in which doing nothing is no action waits for each move.
        wait_for, prompt = any_key if all(keys) else set(), ""

    gap = yours.score - theirs.score
    result = "You win!" if gap > 0 else "The agent wins." if gap < 0 else "It is a draw."
    print(f"You {yours.score:g}", *scores, sep=", ")
    print(result if yours.over else "You left before the end.")
