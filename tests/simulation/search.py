"""Hypothesis draws fleets and sequences of operations, and shrinks one that breaks the promise."""

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from . import operations as op
from .promise import Broken
from .switches import MISHAPS

HOSTS = st.integers(0, 4)
MISHAP = st.just(()) | st.tuples(st.sampled_from(list(MISHAPS)), st.integers(0, 15) | st.integers(0, 80))
FLEETS = st.builds(
    op.Fleet,
    layouts=st.lists(st.sampled_from(["tp2", "tp4", "2xtp2"]), min_size=1, max_size=3).map(tuple),
    has_group=st.sampled_from([False, False, False, True]),
    picky=st.sampled_from([-1, -1, 0, 1]),
)
PIVOTS = st.builds(
    op.Pivot,
    model=st.sampled_from(["green", "red", "blue", "green", "nonsense", "crash"]),
    max_hosts=st.sampled_from([0, 0, 1, 2]),
    batches=st.sampled_from([(1, 2), (1,), (2,)]),
    take_back=st.booleans(),
    mishap=MISHAP,
)
ACCIDENTS = st.one_of(
    *(st.builds(kind, HOSTS) for kind in (op.Reboot, op.ReloadGateway, op.KillEngine, op.RebuildEngine)),
    st.builds(op.Regroup),
    st.builds(op.SpoilRecord, HOSTS, st.integers(0, 3)),
    st.builds(op.MovePorts, HOSTS, st.sampled_from([18100, 19000])),
)
# one_of would flatten these, and give the many accidents most of the draws.
OPERATIONS = st.sampled_from([PIVOTS, PIVOTS, st.builds(op.Rollback, MISHAP), ACCIDENTS, ACCIDENTS]).flatmap(
    lambda kind: kind
)


def search(number, sequences, longest, *, shrink=True):
    """The length of each sequence that was tried. The same number gives the same ones."""
    tried = []

    @seed(number)
    @settings(
        max_examples=sequences,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate, *([Phase.shrink] if shrink else [])],
        report_multiple_bugs=False,
    )
    @given(FLEETS, st.lists(OPERATIONS, min_size=2, max_size=longest))
    def keeps_the_promise(fleet, operations):
        tried.append(len(operations))
        try:
            op.play_out(fleet, operations)
        except Broken as broken:
            raise AssertionError(f"{broken}\nplay_out({fleet}, {operations})") from None

    keeps_the_promise()
    return tried
