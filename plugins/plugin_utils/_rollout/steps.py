"""The steps that the role's tasks can name."""

from __future__ import annotations

from collections.abc import Callable

from ...module_utils._base.errors import Refusal
from . import (
    accuracy,
    bisecting,
    care,
    ending,
    exporting,
    gating,
    observing,
    outage,
    placing,
    planning,
    staging,
    switching,
    trials,
)
from .attempt import Attempt, Fleet
from .run import Run, StepFailed

FOR_THE_FLEET: dict[str, Callable[[Run, Attempt], Fleet]] = {"plan": planning.plan_fleet, "report": ending.report}
FOR_A_HOST: dict[str, Callable[[Run, Attempt], Attempt]] = {
    step.__name__: step
    for step in (
        *(staging.refused, staging.proceed, staging.lock, staging.finalize, staging.assemble, staging.staged),
        *(staging.ready, staging.failed, staging.hold, staging.fitted, gating.verified, care.attend),
        *(switching.turn, switching.start, switching.commit, switching.restore, switching.offer_cache),
        *(placing.claim, placing.place, staging.take_up, staging.listed, accuracy.prepare_quality, accuracy.evaluate),
        *(bisecting.open_search, bisecting.start_build, bisecting.judge_build, bisecting.close_search, outage.outage),
        *(trials.leave_service, trials.start_trial, trials.trial_passed, trials.trial_failed, trials.put_back),
        *(ending.remove, ending.uninstalled, ending.pruned, ending.unlock, ending.fail, exporting.export),
    )
}
NAMES = ("observe", *FOR_THE_FLEET, *FOR_A_HOST)
NOT_BEGUN = (
    "This run has not looked at the host, so it cannot go on from here.",
    "Run the whole playbook, without --start-at-task or --tags. It passes over what is done already.",
)


def take(run: Run) -> Fleet:
    """The attempts after the step. If it fails, `run.result` says so and they are kept for the task's rescue."""
    step = run.arguments["step"]
    if step == "observe":
        return {run.host: observing.observe(run)}
    if not (attempt := run.attempt_of(run.host)):
        raise Refusal(*NOT_BEGUN)
    attempt = attempt.of(run.arguments.get("service") or attempt.service)
    run = run.about(attempt.service)
    try:
        return (
            FOR_THE_FLEET[step](run, attempt) if step in FOR_THE_FLEET else {run.host: FOR_A_HOST[step](run, attempt)}
        )
    except StepFailed as failure:
        run.result.update(failure.details, failed=True, msg=str(failure))
        return {run.host: failure.attempt}
    except (Refusal, OSError) as error:
        run.result.update(failed=True, msg=str(Refusal.from_os_error(error) if isinstance(error, OSError) else error))
        return {run.host: attempt}
