"""The one learner and the one training loop of the tuned programs."""
