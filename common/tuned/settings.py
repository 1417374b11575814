"""Every way in which the tuned programs depart from the articles, and why."""

from dataclasses import replace
from typing import Annotated, Self

from pydantic import Field
from pydantic.dataclasses import dataclass

from common.epsilon import linear
from common.program.settings import (
    BatchSize,
    Count,
    Few,
    Fraction,
    MemorySize,
    Positive,
    Rate,
    TrainingSettings,
    Whole,
)

Envs = Annotated[Whole, Field(ge=1, le=256)]
Frames = Annotated[Whole, Field(ge=1, le=16)]
Gap = Annotated[float, Field(ge=0, lt=1)]
Share = Annotated[float, Field(gt=0, le=1)]


@dataclass(frozen=True)
class TunedSettings(TrainingSettings):
    steps: Positive = 260_000
    gamma: Fraction = 0.97
    """The discount. A nearer horizon is quicker to learn, so long as it reaches the reward."""
    batch_size: BatchSize = 64
    """Experiences in one update."""
    memory_size: MemorySize = 100_000
    """Steps that the replay memory holds."""
    learn_start: Count = 1_000
    """Steps to play before the first update."""
    parameter_changing_pointer: Positive = 15
    """Updates between target copies. Rewards travel back n steps per copy, so copy often."""

    envs: Envs = 16
    """Games played side by side, so that one pass of the network acts for them all."""
    updates: Few = 1
    """Updates for each step that the games take together."""
    n_step: Few = 10
    """n-step returns (Watkins 1989): real rewards in a target before it turns to an estimate.
    Credit then reaches its cause sooner."""
    priority: Fraction = 0.6
    """Prioritised replay's alpha (Schaul et al. 2016): how strongly it favours large TD errors.
    Most steps have nothing to teach."""
    action_gap: Gap = 0.5
    """Advantage learning (Bellemare et al. 2016). It widens the gap to worse actions, so noise
    seldom reorders them."""
    caution: Fraction = 0.0
    """An Expected SARSA target (van Seijen et al. 2009), for an epsilon-greedy policy with this
    epsilon. The agent then leaves a margin for mistakes."""
    dueling: bool = True
    """A dueling network (Wang et al. 2016): Q = value + advantage, so every experience teaches
    the value to all the actions."""
    double_q: bool = False
    """Double DQN (van Hasselt et al. 2016): the learning network chooses the next action, and
    the target network values it."""
    huber: bool = False
    """The Huber loss (Huber 1964), which grows only linearly with a large TD error."""
    relative_errors: Fraction = 0.0
    """Divide each TD error by this power of its state's value. Where little is left to win,
    actions differ little (van Seijen et al. 2019), and small errors decide between them."""

    muon: bool = False
    """The Muon optimiser (Jordan et al. 2024) for the hidden layers, in place of Adam. An update
    takes longer and learns more."""
    learning_rate: Rate = 1.6e-3
    """The optimiser's step size at the start."""
    final_rate_share: Share = 0.15
    """The share of the rate that is left at the end. Small last steps let the policy settle."""
    decay_steps: Positive | None = None
    """Steps over which the rate falls. Unless given, --steps as the run starts."""

    final_epsilon: Fraction = 0.005
    """The last chance of starting a random action. It is low: one mistake can end a good game."""
    exploration_steps: Positive = 12_000
    """Steps over which epsilon falls from 1."""
    hold: Few = 1
    """Temporally extended epsilon-greedy (Dabney et al. 2021): repeat a random action for up to
    this many steps. Single random steps never climb a hill."""
    patience: Count = 500
    """After this many steps with no reward, repeat random actions for up to 40. 0 is never."""

    replay: bool = True
    """Off, the agent learns only from its newest batch of steps. For experiments."""
    target_network: bool = True
    """Off, targets come from the network that is learning. For experiments."""
    frames: Frames = 4
    """Observations in a state."""

    def at_start(self) -> Self:
        return replace(self, decay_steps=self.decay_length)

    @property
    def decay_length(self) -> int:
        return self.decay_steps or self.steps

    def decayed(self, end: float, step: int) -> float:
        """A share that falls from 1 to `end` over the decay steps."""
        return linear(1.0, end, self.decay_length, step)

    @property
    def memory_length(self) -> int:
        """Steps kept for each game: never fewer than it takes to make one batch."""
        shortest = self.frames + self.n_step + max(2, self.batch_size // self.envs)
        return max(shortest, self.memory_size // self.envs if self.replay else 0)

    def memory_steps(self) -> int:
        return min(self.steps, self.memory_length * self.envs)
