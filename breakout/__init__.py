"""Atari Breakout, played from the pixels of its screen."""
