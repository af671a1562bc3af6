"""Wait on a condition instead of sleeping."""

import time


def wait_for(condition, what, timeout=120.0, interval=0.05):
    """Return the first truthy value of `condition()`. The timeout only ends a hang."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(interval)
    return value
