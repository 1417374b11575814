"""Breakout played at random: the first listing of the Playing Games article.

Playing Games article, "OpenAI Environment".
"""

from pydantic.dataclasses import dataclass

from common.envs.old_gym import V0_STEP_LIMIT, old_atari
from common.events import Episode, Events, Step
from common.program.main import Display, run_demo, show
from common.program.settings import Positive, Seed
from common.program.window import Window


@dataclass(frozen=True)
class Settings(Display):
    seed: Seed = 0
    """The same seed gives the same games."""
    episodes: Positive = 20
    """How many games to start."""
    max_steps: Positive = 100
    """Leave a game after this many steps. None ends within 100 (erratum 24); try 10000."""


def play(settings: Settings) -> Events:
    env = old_atari("Breakout-v0", V0_STEP_LIMIT)
    env.reset(seed=settings.seed)
    env.action_space.seed(settings.seed)

    for i_episode in range(settings.episodes):
        env.reset()
        score, line = 0.0, ""
        for t in range(settings.max_steps):
            yield Step(env.render, epsilon=1.0)
            action = env.action_space.sample()
            _, reward, terminated, truncated, info = env.step(action)
            score += float(reward)
            if terminated or truncated:
                line = f"Episode finished after {t + 1} timesteps\n"
                break
        line += f"Game {i_episode + 1}: score {score:g}, {info['lives']} lives after {t + 1} steps"
        yield Episode(score, t + 1, line)


if __name__ == "__main__":
    run_demo(__name__, Settings, lambda s: show(play(s), Window() if s.render else None))
