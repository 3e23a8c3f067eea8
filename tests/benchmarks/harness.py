"""Time calls side by side, and print Markdown tables."""

import sys
import time
import tracemalloc
import warnings

import numpy as np


def race(calls, budget=0.6):
    """Return each call's best time. They take turns, so a slow spell hits them all."""
    best = dict.fromkeys(calls, np.inf)
    for _ in range(3):
        for name, call in calls.items():
            if 3 * budget < best[name] < np.inf:
                continue
            stop = time.perf_counter() + budget / 6
            while True:
                start = time.perf_counter()
                call()
                best[name] = min(best[name], time.perf_counter() - start)
                if time.perf_counter() > stop:
                    break
    return best


def peak_memory(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def milliseconds(seconds):
    return f"{seconds * 1e3:,.0f}" if seconds >= 0.1 else f"{seconds * 1e3:.3g}"


def versus_header():
    header("job", "input", "ours, ms", "fastest peer", "its ms", "ratio")


def versus(job, label, ours, peers):
    """Print our time beside the fastest peer's, and return theirs over ours."""
    times = race({"ours": ours} | peers)
    mine = times.pop("ours")
    if not times:
        row(job, label, milliseconds(mine), "none", "", "")
        return None
    name = min(times, key=times.get)
    ratio = times[name] / mine
    row(job, label, milliseconds(mine), name, milliseconds(times[name]), f"{ratio:.1f}")
    return ratio


def main(*sections):
    """Run the sections named on the command line, or all."""
    warnings.simplefilter("ignore")
    # Freeing a large array makes glibc keep memory for reuse. Without this, a call's
    # time depends on which calls ran before it, by a factor of five for some peers.
    np.ones(4_000_000).sum()
    by_name = {section.__name__: section for section in sections}
    for name in sys.argv[1:] or by_name:
        print(f"\n## {name}")
        by_name[name]()
