"""A window that shows RGB pictures one after another. Keys pause it, step it and set its speed."""

import os
import time
from collections.abc import Set

import numpy as np

from common.program.errors import UserError

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or SDL swallows SIGTERM
os.environ.setdefault("XDG_RUNTIME_DIR", os.devnull)  # or SDL's search for Wayland complains

SMALLEST_HEIGHT = 400  # an Atari screen is enlarged to at least this
KEYS = "P pause, N next step, + faster, - slower, Esc quit"
SLOWEST, FASTEST = 1 / 32, 16
POLL_SECONDS = 0.02  # seconds between looks at the keyboard


class Window:
    def __init__(self, pictures_a_second: float = 60, instead: str = "leave out --render") -> None:
        import pygame  # slow to import, and most runs have no window

        pygame.display.init()
        # With no screen, SDL falls back on a driver that draws to nothing.
        if pygame.display.get_driver() in {"offscreen", "dummy"} - {os.getenv("SDL_VIDEODRIVER")}:
            raise UserError(f"there is no display to open a window on; {instead}")
        self.pygame, self.rate, self.shown_at = pygame, pictures_a_second, 0.0
        self.speed, self.paused, self.closed, self.caption = 1.0, False, False, ""
        self.held: set[str] = set()  # the names of the keys that are down
        self.tapped: set[str] = set()  # and of those that went down since the last picture

    def show(self, picture: np.ndarray, wait_for: Set[str] = frozenset()) -> bool:
        """Draw the picture, and wait its time, or for one of those keys. False means closed."""
        pygame = self.pygame
        surface = pygame.surfarray.make_surface(picture.swapaxes(0, 1))
        surface = pygame.transform.scale_by(surface, -(-SMALLEST_HEIGHT // len(picture)))
        if not (screen := pygame.display.get_surface()):
            screen = pygame.display.set_mode(surface.get_size())
            pygame.key.stop_text_input()  # or a Chinese input method takes the letters
        screen.blit(surface, (0, 0))
        self.tapped.clear()
        while True:
            pygame.display.flip()
            early = self.shown_at + 1 / (self.rate * self.speed) - time.monotonic()
            time.sleep(min(max(early, 0), POLL_SECONDS))
            self._read_keys()
            due = early <= POLL_SECONDS and not self.paused
            answered = not wait_for or wait_for & (self.held | self.tapped)
            if self.closed or "n" in self.tapped or (due and answered):
                self.shown_at = time.monotonic()
                return not self.closed
            if early <= 0:
                time.sleep(POLL_SECONDS)

    def _read_keys(self) -> None:
        pygame = self.pygame
        for event in pygame.event.get():
            self.closed |= event.type == pygame.QUIT
            if event.type == pygame.KEYUP:
                self.held.discard(pygame.key.name(event.key).strip("[]"))
            elif event.type == pygame.KEYDOWN:
                self._press(pygame.key.name(event.key).strip("[]"))  # "[1]" is on the keypad
        state = "paused" if self.paused else f"speed x{self.speed:g}"
        if (caption := f"{state}: {KEYS}") != self.caption:
            self.caption = caption
            pygame.display.set_caption(caption)

    def _press(self, key: str) -> None:
        self.held.add(key)
        self.tapped.add(key)
        match key:
            case "escape":
                self.closed = True
            case "p" | "n":
                self.paused = key == "n" or not self.paused
            case "+" | "=":
                self.speed = min(self.speed * 2, FASTEST)
            case "-":
                self.speed = max(self.speed / 2, SLOWEST)
