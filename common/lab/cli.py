"""The `dqn` command. A subcommand's module is imported only when it runs, so help is instant."""

import sys
from pkgutil import resolve_name

from common.program.errors import clean_exit, unknown

COMMANDS = {
    "reproduce": ("reproduce:reproduce_command", "the articles' results beside ours"),
    "list": ("programs:list_command", "the programs, a line each"),
    "train": (
        "runs.commands:train_command",
        "train a program or any environment, and keep the run in a folder",
    ),
    "new": ("programs:new_command", "write a short DQN program of your own, to change"),
    "resume": ("runs.commands:resume_command", "continue a run exactly where it stopped"),
    "eval": ("evaluation:eval_command", "score an agent beside human and published scores"),
    "watch": ("watching.watch:watch_command", "see an agent play, in a window, a GIF or a video"),
    "play": ("watching.person:play_command", "play from the keyboard, against the agent's score"),
    "report": (
        "report.page:report_command",
        "one HTML page on how runs went and what they learned",
    ),
    "sweep": ("sweeps.sweep:sweep_command", "train seeds times settings, and compare them"),
    "ablate": ("ablate:ablate_command", "put one of the articles' claims to the test"),
}


@clean_exit()
def main() -> None:
    command, *arguments = sys.argv[1:] or ["--help"]
    if command in ("-h", "--help", "help"):
        print("usage: dqn COMMAND [--help]\n\nLearn Deep Q-Learning by running it.\n")
        print(*(f"  {name:10} {about}" for name, (_, about) in COMMANDS.items()), sep="\n")
    elif command.lower() in COMMANDS:
        resolve_name(f"common.lab.{COMMANDS[command.lower()][0]}")(arguments)
    else:
        raise unknown("command", command, COMMANDS)
