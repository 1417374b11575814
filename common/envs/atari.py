"""One Atari game whose every rule is explicit, and which can be saved in the middle of play."""

import re
from array import array
from functools import cache

import ale_py
import numpy as np
from ale_py import roms

from common.envs.emulator import ScoreCounter, load_rom
from common.envs.task import FrameSkip
from common.program.errors import unknown
from common.program.state import Resumable, State

FRAMES_A_SECOND = 60
RESET = -1  # in the list of what was pressed, where all else is an action
# These ROMs ship with ale-py, but need two players: loading one ends the process.
MULTIPLAYER = {"combat", "joust", "maze_craze", "warlords"}
GAMES = {rom.replace("_", ""): rom for rom in roms.get_all_rom_ids() if rom not in MULTIPLAYER}


def game_named(typed: str) -> str | None:
    """The ROM's name, from "SpaceInvaders", "space invaders" or "ALE/SpaceInvaders-v5"."""
    bare = re.sub(r"^ale/|(noframeskip)?-v\d$", "", str(typed).strip().lower())
    return GAMES.get(re.sub(r"[\s_*'.-]", "", bare))


def find_game(typed: str) -> str:
    if game := game_named(typed):
        return game
    raise unknown("game", str(typed), GAMES.values(), "ale.farama.org lists the games")


class Atari(Resumable):
    """Presses no button for the agent, and gives the game's own score."""

    remembered = ("rng", "held", "frame", "over")

    def __init__(
        self,
        game: str,
        rng: np.random.RandomState,
        frame_skip: FrameSkip = 4,
        max_pool: bool = True,
        sticky: float = 0.0,
        noops: int = 30,
        frame_limit: int = 108_000,
    ) -> None:
        self.rng, self.frame_skip, self.max_pool = rng, frame_skip, max_pool
        self.sticky, self.noops, self.frame_limit = sticky, noops, frame_limit
        self.ale = ale_py.ALEInterface()
        self.ale.setInt("random_seed", rng.randint(2**31 - 1))
        self.ale.setFloat("repeat_action_probability", 0.0)  # ALE's own stickiness cannot be saved
        load_rom(self.ale, game)
        self.buttons = self.ale.getMinimalActionSet()
        self.held = 0  # the action of the last frame
        self.frame = 0
        self.over = True  # by the game's end or by the frame limit
        self.counter = ScoreCounter()
        # In mid-game ALE's saved state is incomplete: Q*bert, for one, goes on differently from it.
        # So we save the state from before the last reset, and all that was pressed since.
        self.before, self.pressed = self.ale.cloneState(include_rng=True), array("b")

    def reset(self) -> np.ndarray:
        self.before, self.pressed = self.ale.cloneState(include_rng=True), array("b")
        self._press(RESET)
        for _ in range(self.rng.randint(self.noops + 1)):
            self._press(ale_py.Action.NOOP.value)
        self.held, self.frame, self.over = 0, 0, False
        return self.ale.getScreenRGB()

    def step(self, action: int) -> tuple[np.ndarray, float]:
        """Hold the action for one agent step. Returns the screen and the points won."""
        skip = self.frame_skip
        frames = skip if isinstance(skip, int) else self.rng.randint(*skip)
        reward = sum(self._one_frame(action) for _ in range(frames - 1))
        before = self.ale.getScreenRGB() if self.max_pool else None
        reward += self._one_frame(action)
        screen = self.ale.getScreenRGB()
        self.over = self.ale.game_over() or self.frame >= self.frame_limit
        # Many games draw a sprite only on every other frame.
        return screen if before is None else np.maximum(screen, before), reward

    def _one_frame(self, action: int) -> float:
        if not (self.sticky and self.rng.random_sample() < self.sticky):
            self.held = action
        self.frame += 1
        return self._press(self.buttons[self.held].value)

    def _press(self, button: int) -> float:
        self.pressed.append(button)
        if button == RESET:
            self.ale.reset_game()
            self.counter = ScoreCounter()
            return 0
        reward = self.ale.act(button)
        return reward and self.counter.true_points(reward)

    def get_state(self) -> State:
        return super().get_state() | {
            "emulator": np.frombuffer(self.before.serialize(), np.uint8),
            "pressed": np.array(self.pressed),
            "ale_py": np.array(ale_py.__version__),
        }

    def set_state(self, state: State) -> None:
        super().set_state(state)
        if state["ale_py"] == ale_py.__version__:
            self.before, self.pressed = ale_py.ALEState(state["emulator"].tobytes()), array("b")
            self.ale.restoreState(self.before)
            for button in state["pressed"].tolist():
                self._press(button)
        else:  # another version has another format, so the game in play is given up
            self.over = True


@cache
def first_look(game: str) -> tuple[np.ndarray, list[str]]:
    """The game's first screen, and the names of its actions."""
    console = Atari(game, np.random.RandomState(0))
    return console.reset(), [button.name.lower() for button in console.buttons]
