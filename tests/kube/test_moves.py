"""The mover's decisions, on their own."""

from collections import Counter
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from bot.kube.moves import Candidate, Move, Stage, Standing, next_moves


@st.composite
def standings(draw):
    def pods(name):
        flags = draw(st.lists(st.tuples(st.booleans(), st.booleans()), max_size=4))
        return tuple(Candidate(f"{name}{n}", available, due) for n, (available, due) in enumerate(flags))

    found = []
    for key in "abcd"[: draw(st.integers(1, 4))]:
        handover, desired = draw(st.booleans()), draw(st.integers(1, 6))
        waiting, released = pods(f"{key}-waiting"), pods(f"{key}-released") if handover else ()
        found.append(
            Standing(
                key,
                handover,
                desired,
                floor=draw(st.integers(0, desired)),
                available=sum(pod.available for pod in waiting + released) + draw(st.integers(0, 6)),
                width=draw(st.integers(1, 3)),
                waiting=waiting,
                released=released,
                budget=draw(st.sampled_from(["", "shared", key])),
                held=draw(st.booleans()),
                stage=draw(st.sampled_from([Stage.SERVICES, Stage.SERVICES, Stage.SECONDKEY])),
            )
        )
    return found


rooms = st.dictionaries(st.sampled_from(["shared", *"abcd"]), st.integers(0, 3)).map(Counter)
situations = given(standings(), rooms, st.integers(1, 8), st.booleans())


def chosen(moves, pods, action):
    return [pod for pod in pods if any(move.uid == pod.uid and move.action == action for move in moves)]


@situations
def test_handover_never_takes_a_workload_below_its_floor(everyone, room, pace, proved):
    moves = next_moves(everyone, room, pace, proved)
    for standing in (standing for standing in everyone if standing.handover):
        assert not chosen(moves, standing.waiting, "evict")
        if evicted := chosen(moves, standing.released, "evict"):
            assert standing.available - sum(pod.available for pod in evicted) >= standing.floor
        if released := chosen(moves, standing.waiting, "release"):
            assert len(standing.released) + len(released) <= standing.width


@situations
def test_eviction_first_needs_proof_and_stays_within_the_width(everyone, room, pace, proved):
    moves = next_moves(everyone, room, pace, proved)
    for standing in (standing for standing in everyone if not standing.handover):
        assert not chosen(moves, standing.waiting, "release")
        evicted = chosen(moves, standing.waiting, "evict")
        assert proved or not evicted
        if serving := sum(pod.available for pod in evicted):
            assert standing.available - serving >= standing.desired - standing.width


@situations
def test_no_budget_is_overdrawn_even_when_workloads_share_it(everyone, room, pace, proved):
    moves, spent = next_moves(everyone, room, pace, proved), Counter()
    for standing in (standing for standing in everyone if standing.budget):
        spent[standing.budget] += sum(p.available for p in chosen(moves, standing.waiting + standing.released, "evict"))
    assert spent <= room


@situations
def test_new_moves_respect_the_pace_holds_and_stages(everyone, room, pace, proved):
    moves = next_moves(everyone, room, pace, proved)
    begun = {move.uid: move.key for move in moves if "waiting" in move.uid}
    assert len(begun) <= max(0, pace - sum(len(standing.released) for standing in everyone))
    assert {move.uid for move in moves} <= {pod.uid for s in everyone for pod in s.waiting + s.released if pod.due}
    for standing in (standing for standing in everyone if standing.key in begun.values()):
        assert not standing.held
        assert not any(other.waiting or other.released for other in everyone if other.stage < standing.stage)


@given(
    st.lists(st.tuples(st.integers(1, 9), st.integers(1, 3), st.booleans()), min_size=1, max_size=5), st.integers(1, 9)
)
def test_healthy_cluster_is_always_emptied(shapes, pace):
    state = {
        str(key): Standing(str(key), handover, n, n, n, width, tuple(Candidate(f"{key}-{i}", True) for i in range(n)))
        for key, (n, width, handover) in enumerate(shapes)
    }
    for _ in range(2 * sum(replicas for replicas, _, _ in shapes)):
        for move in next_moves(list(state.values()), Counter(), pace, proved=True):
            now = state[move.key]
            waiting, released = (tuple(p for p in pods if p.uid != move.uid) for pods in (now.waiting, now.released))
            released += (Candidate(move.uid, True),) if move.action == "release" else ()
            state[move.key] = replace(now, waiting=waiting, released=released, available=now.desired + len(released))
    assert all(standing.moved for standing in state.values())


def test_longest_chain_goes_first_when_the_pace_binds():
    short, long = (
        Standing(key, True, n, n, n, 1, tuple(Candidate(f"{key}{i}", True) for i in range(n)))
        for key, n in (("short", 1), ("long", 4))
    )

    assert next_moves([short, long], Counter(), 1, proved=True) == [Move("release", "long", "long0")]
