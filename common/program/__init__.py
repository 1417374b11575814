"""What makes a module a program: settings, flags, saved state, errors and `python -m`."""
