"""The simulator, and the command that fits the judge to it: `python -m tests.fitting`."""
