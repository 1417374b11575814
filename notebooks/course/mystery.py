"""The planted bug of notebook 4. Reading this file spoils the exercise."""

import io
from contextlib import redirect_stdout

from matplotlib.figure import Figure

from common.events import Tally, Update
from common.lab.report.figures import COLOURS, new_figure
from mountain_car import dqn


def mystery_run() -> Figure:
    settings = dqn.Settings(seed=4, steps=6000, terminal_mask=True)
    agent = dqn.build(settings)
    agent.replacing_target_parameters = []
    events = Tally().follow(dqn.train(agent, settings, Tally()), settings.budget)
    with redirect_stdout(io.StringIO()):
        updates = [event for event in events if isinstance(event, Update)]
    figure, (left, right) = new_figure(7, 3.3, ncols=2)
    left.plot([update.loss for update in updates], color=COLOURS[0])
    left.set(xlabel="fits", ylabel="loss", yscale="log")
    right.plot([update.mean_q for update in updates], color=COLOURS[0])
    right.set(xlabel="fits", ylabel="mean of max Q (discounted reward)")
    return figure
