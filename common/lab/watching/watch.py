"""`dqn watch`: a game, with the agent's Q values as bars beside it."""

from pathlib import Path

from pydantic.dataclasses import dataclass

from common.lab.evaluation import AGENT, PlayOptions
from common.lab.play import new_game
from common.lab.runs import snapshots
from common.lab.runs.agents import find_run, load_agent
from common.lab.runs.storage import replacing
from common.lab.watching.drawing import pictures
from common.lab.watching.gif import write_gif
from common.lab.watching.video import write_video
from common.program.errors import UsageError, note
from common.program.flags import parse
from common.program.settings import Count
from common.program.window import Window


@dataclass(frozen=True)
class WatchOptions(PlayOptions):
    gif: Path | None = None
    """Write the game to this file, at real speed, in place of opening a window."""
    video: Path | None = None
    """Likewise, as an MP4 file."""
    at: Count | None = None
    """Play the weights that the run had at about this step."""


def watch_command(arguments: list[str]) -> None:
    """See an agent play one game, with its Q values beside it."""
    options, agent = parse("dqn watch", watch_command.__doc__, WatchOptions, arguments, **AGENT)
    files = {".gif": options.gif, ".mp4": options.video}
    for (suffix, path), flag in zip(files.items(), ["--gif", "--video"], strict=True):
        if path and path.suffix.lower() != suffix:
            raise UsageError(f"{flag} {path} should end in {suffix}")
    player = load_agent(agent, code=options.code, at=options.at)
    if options.at is not None:
        folder = find_run(agent)
        steps = ", ".join(map(str, snapshots.all_weights(folder)))
        note(f"playing step {snapshots.nearest(folder, options.at)[0]}; it has {steps}")

    for path, write in [(options.gif, write_gif), (options.video, write_video)]:
        if path:
            game = new_game(player, options.seed, options.protocol)
            with replacing(path) as file:
                write(file, pictures(game), game.steps_a_second)
            print(f"Score {game.score:g}, in {path}")
    if not any(files.values()):
        game = new_game(player, options.seed, options.protocol)
        window = Window(game.steps_a_second, instead="write a file with --gif game.gif")
        all(map(window.show, pictures(game)))
        print(f"Score {game.score:g}")
