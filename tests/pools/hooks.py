"""Someone watching a `LocalJob`."""

from tests.localjob import Crash


def once(phase, action, done=0):
    """A hook that acts the first time a phase is reported with at least `done` done."""
    waiting = [action]

    def on_report(progress):
        if waiting and progress.phase.startswith(phase) and progress.done >= done:
            waiting.pop()()

    return on_report


def press(job, control, phase, done=0):
    job.on_report = once(phase, lambda: setattr(job, "pressed", control), done)
    return job


def crash():
    raise Crash
