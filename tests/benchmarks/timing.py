"""Timing contenders against each other in one run."""

import signal
import statistics
import time

REPEATS = 3


def race(contenders, limit=60):
    """Return each one's median seconds, in alternating order; infinity if it is cut off."""

    def cut_off(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, cut_off)
    times = {name: [] for name in contenders}
    for repeat in range(REPEATS):
        for name in list(contenders)[:: -1 if repeat % 2 else 1]:
            if float("inf") in times[name]:
                continue
            signal.alarm(limit)
            start = time.perf_counter()
            try:
                contenders[name]()
                times[name].append(time.perf_counter() - start)
            except TimeoutError:
                times[name].append(float("inf"))
            finally:
                signal.alarm(0)
    return {name: statistics.median(each) for name, each in times.items()}


def seconds(run):
    return race({"only": run})["only"]
