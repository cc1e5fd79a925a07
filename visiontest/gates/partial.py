"""Gates on a result of which only a part was run."""

from visiontest.base.run import NotRun, current_run
from visiontest.core.result import Result


def passed_over(result: object, metric: str | None = None, *, along: str | None = None) -> bool:
    """Whether a gate has nothing to judge. Its test then goes on to the other gates, and does not pass.

    `along` is an axis of which the gate needs several values.
    """
    run = current_run()
    try:
        if run.settings.dry_run:
            raise NotRun("A dry run checks no gate.")
        if isinstance(result, Result) and (part := result._study.part) is not None:
            result._places(metric or next(iter(result.metrics), ""))
            if along and len(result.axes(metric).get(along, ())) == 1 < len(part.axes.get(along, ())):
                raise NotRun(f"It compares several values of {along}, and one was run.")
    except NotRun as reason:
        if run.test is None:
            raise
        run.recorder.passed_over(str(reason))
        return True
    return False
