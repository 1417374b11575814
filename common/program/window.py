"""A window that shows RGB pictures one after another."""

import os

import numpy as np

from common.program.errors import UserError

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or SDL swallows SIGTERM
os.environ.setdefault("XDG_RUNTIME_DIR", os.devnull)  # or SDL's search for Wayland complains

SMALLEST_HEIGHT = 400  # an Atari screen is enlarged to at least this


class Window:
    def __init__(self, pictures_a_second: float = 60, instead: str = "leave out --render") -> None:
        import pygame  # slow to import, and most runs have no window

        pygame.display.init()
        # With no screen, SDL falls back on a driver that draws to nothing.
        if pygame.display.get_driver() in {"offscreen", "dummy"} - {os.getenv("SDL_VIDEODRIVER")}:
            raise UserError(f"there is no display to open a window on; {instead}")
        pygame.display.set_caption("Deep Q-Learning")
        self.pygame, self.clock, self.rate = pygame, pygame.time.Clock(), pictures_a_second

    def show(self, picture: np.ndarray) -> bool:
        """Draw the picture. Returns False once the user has closed the window."""
        pygame = self.pygame
        surface = pygame.surfarray.make_surface(picture.swapaxes(0, 1))
        surface = pygame.transform.scale_by(surface, -(-SMALLEST_HEIGHT // len(picture)))
        screen = pygame.display.get_surface() or pygame.display.set_mode(surface.get_size())
        screen.blit(surface, (0, 0))
        pygame.display.flip()
        self.clock.tick(self.rate)
        return not any(event.type == pygame.QUIT for event in pygame.event.get())
