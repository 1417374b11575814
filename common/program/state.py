"""How a part of a run hands over what it needs to continue: as a dict of arrays."""

import json
from typing import Any

import numpy as np

State = dict[str, Any]  # each value is an array, or another State


class Resumable:
    """Saves and restores the attributes named in `remembered`."""

    remembered: tuple[str, ...] = ()

    def get_state(self) -> State:
        return {name: _state_of(getattr(self, name)) for name in self.remembered}

    def set_state(self, state: State) -> None:
        for name in self.remembered:
            setattr(self, name, _restored(getattr(self, name), state[name]))


def _state_of(part: Any) -> Any:
    if isinstance(part, Resumable):
        return part.get_state()
    if isinstance(part, np.random.RandomState):
        text = json.dumps(part.get_state(legacy=False), default=np.ndarray.tolist)
        return np.array(text.encode())
    return np.asarray(part)


def _restored(part: Any, state: Any) -> Any:
    if isinstance(part, Resumable):
        part.set_state(state)
    elif isinstance(part, np.random.RandomState):
        part.set_state(json.loads(state.item()))
    elif isinstance(part, np.ndarray):
        part[...] = state
    else:
        return state.item()
    return part
