"""The tuned programs' training loop: act in all the games, and learn while they play."""

from contextlib import closing

import numpy as np

from common.epsilon import linear
from common.events import Episode, Events, SavePoint, Step, Tally, Update
from common.program.state import Resumable
from common.tuned.games import Games, Outcome
from common.tuned.learner import Network
from common.tuned.replay import Replay
from common.tuned.settings import TunedSettings

PRINT_EVERY = 25  # episodes
LONG_HOLD = 40  # the most repeats of a random action, in a game with no recent reward


class Agent(Resumable):
    remembered = ("learner", "memory", "games", "rng", "random_actions", "steps_to_hold")

    def __init__(self, games: Games, network: Network, settings: TunedSettings) -> None:
        self.games, self.network, self.settings = games, network, settings
        self.learner = network.learner(network, settings)
        self.model = self.learner.sess
        self.memory = Replay(settings, network.frame_shape, network.frame_dtype)
        self.rng = np.random.RandomState(settings.seed)
        self.random_actions = np.zeros(settings.envs, int)
        self.steps_to_hold = np.zeros(settings.envs, int)

    def longest_holds(self) -> np.ndarray:
        """For each game, the most steps for which it repeats a random action."""
        stuck = self.memory.unrewarded(self.settings.patience)
        return np.where(stuck, LONG_HOLD, self.settings.hold)

    def epsilon_greedy(self, epsilon: float, longest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An action for each game, and the greedy one.

        Temporally extended epsilon-greedy (Dabney et al. 2021): a random action may be repeated.
        """
        q = self.learner.q_values(self.memory.newest_states())
        envs, n_actions = q.shape
        starting = (self.steps_to_hold <= 0) & (self.rng.random_sample(envs) < epsilon)
        if count := starting.sum():
            self.random_actions[starting] = self.rng.randint(n_actions, size=count)
            self.steps_to_hold[starting] = 1 + self.rng.randint(longest[starting])
        greedy = q.argmax(axis=1)
        actions = np.where(self.steps_to_hold > 0, self.random_actions, greedy)
        self.steps_to_hold -= 1
        return actions, greedy

    def remember(self, actions: np.ndarray, greedy: np.ndarray, outcome: Outcome) -> None:
        # A frame shows what the agent meant to do, for in play it is never told of a slip.
        frames = self.network.mark(outcome.frames, np.where(outcome.firsts, 0, greedy))
        self.memory.add(actions, actions != greedy, outcome._replace(frames=frames))

    def learn(self, learning_rate: float) -> Update:
        batch = self.memory.sample(self.rng, self.settings.batch_size)
        varied = batch._replace(s=self.network.augment(self.rng, batch.s))
        update, td_errors = self.learner.fit(varied, learning_rate)
        self.memory.reprioritise(batch, td_errors)
        return update


def random_share(epsilon: float, longest_holds: np.ndarray) -> float:
    """Epsilon is the chance of starting a random action, which may then last many steps."""
    random_steps = epsilon * (1 + longest_holds) / 2
    return (random_steps / (random_steps + 1 - epsilon)).sum() / len(longest_holds)


def train(agent: Agent, settings: TunedSettings, start: Tally) -> Events:
    games = agent.games
    episode, total_steps = start.episodes, start.total_steps
    learn_start = max(settings.learn_start, (settings.n_step + 1) * settings.envs)

    with closing(games):
        while True:
            epsilon = linear(1.0, settings.final_epsilon, settings.exploration_steps, total_steps)
            rate_share = settings.decayed(settings.final_rate_share, total_steps)
            longest = agent.longest_holds()
            yield Step(games.render, epsilon, settings.envs, random_share(epsilon, longest))

            actions, greedy = agent.epsilon_greedy(epsilon, longest)
            games.send(actions)
            # The order never changes, so the run does not depend on which side is quicker.
            for _ in range(settings.updates if total_steps >= learn_start else 0):
                yield agent.learn(settings.learning_rate * rate_share)
            outcome = games.receive()
            agent.remember(actions, greedy, outcome)

            total_steps += settings.envs
            for score, steps in outcome.finished:
                episode += 1
                line = f"Episode {episode} scored {score:g} at step {total_steps:,}"
                yield Episode(score, steps, line if episode % PRINT_EVERY == 0 else "")
            yield SavePoint()
