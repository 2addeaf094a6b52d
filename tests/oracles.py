"""Slow, plain versions of what the kernels do, and random specs to try them on."""

import functools
import itertools

import numpy as np
from hypothesis import strategies as st

import rmlang


@st.composite
def small_spec_texts(draw, most_states=3, most_machine_states=2, horizons=(10**6,)):
    """A two-action `mdp` with labels `p` and `q`, and a machine `m` with rewards of both signs."""
    states = draw(st.integers(2, most_states))
    state = st.integers(0, states - 1)
    lines = ["environment mdp {", f"var s: 0..{states - 1} = 0"]
    for action, source in itertools.product("ab", range(states)):
        chance = draw(st.sampled_from([1, 1, 0.5, 0.9]))
        lines.append(
            f"action {action} when s == {source} "
            f"{{ {chance}: s = {draw(state)}; 1 - {chance}: s = {draw(state)} }}"
        )
    if draw(st.booleans()):
        lines.append(f"end when s == {states - 1}")
    lines.append(f"discount = {draw(st.sampled_from([0.5, 0.9, 0.99]))}")
    lines += [f"horizon = {draw(st.sampled_from(horizons))}", "}"]
    lines.append(f"labels {{ p = s == {draw(state)}; q = action == a & old(s) == {draw(state)} }}")
    names = [f"u{number}" for number in range(draw(st.integers(1, most_machine_states)))]
    reward = st.sampled_from([0, 0, 0, 1, -1, 0.25, -0.01])
    lines += ["machine m {", "start u0", "final done"]
    for name, following in zip(names, [*names[1:], "done"], strict=True):
        anywhere = st.sampled_from([*names, "done"])
        lines.append(f"{name} -> {following} on p reward {draw(reward)}")
        lines.append(f"{name} -> {draw(anywhere)} on q & !p reward {draw(reward)}")
        lines.append(f"{name} -> {name} otherwise reward {draw(reward)}")
    return "\n".join([*lines, "}"])


def small_specs(**sizes):
    return small_spec_texts(**sizes).map(rmlang.loads)


def exact_value(mdp, machine, act, remember=lambda memory, letter: 0):
    """Solve the linear system of a policy `act(state, machine state, memory)`."""
    nodes = [(int(state), 0, 0) for state in mdp.starts]
    rows = []
    for state, at, memory in nodes:
        paid, onward = 0.0, []
        for outcome in mdp.outcomes(state, act(state, at, memory)):
            letter, chance = mdp.letter[outcome], mdp.probability[outcome]
            paid += chance * machine.rewards[at][letter].mean
            following = int(machine.next[at, letter])
            if not mdp.ends[outcome] and not machine.final[following]:
                labels = mdp.alphabet.letters[letter]
                node = (int(mdp.successor[outcome]), following, remember(memory, labels))
                if node not in nodes:
                    nodes.append(node)
                onward.append((nodes.index(node), chance))
        rows.append((paid, onward))
    system = np.eye(len(nodes))
    for row, (_, onward) in enumerate(rows):
        for column, chance in onward:
            system[row, column] -= mdp.discount * chance
    values = np.linalg.solve(system, [paid for paid, _ in rows])
    return values[: len(mdp.starts)] @ mdp.start_probability


def by_induction(mdp, machine, choose=max, policy=None):
    """The value with the horizon, by plain recursion: of the choice among actions, or a policy."""

    def remember(memory, labels, step):
        taken = policy.remember.__code__.co_varnames
        return policy.remember(memory, labels, **{n: v for n, v in step.items() if n in taken})

    @functools.cache
    def value(left, state, at, memory):
        def worth(action):
            total = 0.0
            for outcome in mdp.outcomes(state, action):
                letter = mdp.letter[outcome]
                paid, following = machine.rewards[at][letter].mean, machine.next[at, letter]
                if left > 1 and not mdp.ends[outcome] and not machine.final[following]:
                    after = int(mdp.successor[outcome])
                    step = {"before": int(state), "action": action, "after": after}
                    kept = policy and remember(memory, mdp.alphabet.letters[letter], step)
                    paid += mdp.discount * value(left - 1, after, following, kept)
                total += mdp.probability[outcome] * paid
            return total

        actions = [policy.act(state, memory)] if policy else range(len(mdp.actions))
        return choose(map(worth, actions))

    return [value(mdp.horizon, start, 0, 0) for start in mdp.starts] @ mdp.start_probability


def values_of_all_policies(mdp, machine):
    cells = list(itertools.product(range(mdp.states), np.flatnonzero(~machine.final)))
    for choice in itertools.product(range(len(mdp.actions)), repeat=len(cells)):
        table = dict(zip(cells, choice, strict=True))
        yield exact_value(mdp, machine, lambda state, at, _, table=table: table[state, at])


class SplitMix:
    """The kernel's random stream `stream` for a seed."""

    def __init__(self, seed, stream):
        self.state = int(np.random.SeedSequence([seed, stream]).generate_state(1, np.uint64)[0])

    def bits(self):
        self.state = bits = (self.state + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    def fraction(self):
        return (self.bits() >> 11) / 2**53


class SteppedTable:
    """An `Mdp` and a machine behind `reset` and `step`, with the table driver's random draws."""

    truncated = False

    def __init__(self, mdp, machine, seed):
        self.actions, self.labels = len(mdp.actions), mdp.alphabet.labels
        self.discount, self.horizon = mdp.discount, mdp.horizon
        self._mdp, self._machine, self._random = mdp, machine, SplitMix(seed, 1)

    def reset(self):
        self._state = int(self._mdp.starts[self._pick(self._mdp.start_probability)])
        self._at = 0
        return self._state

    def step(self, action):
        mdp, machine = self._mdp, self._machine
        outcomes = mdp.outcomes(self._state, action)
        outcome = outcomes[self._pick(mdp.probability[outcomes]) if len(outcomes) > 1 else 0]
        letter, self._state = mdp.letter[outcome], int(mdp.successor[outcome])
        paid = machine.rewards[self._at][letter]
        low, high = paid.low, paid.high
        reward = low if low == high else low + self._random.fraction() * (high - low)
        self._at = machine.next[self._at, letter]
        end = 2 if mdp.ends[outcome] else int(machine.final[self._at])
        return self._state, mdp.alphabet.letters[letter], reward, end

    def _pick(self, chances):
        return int(np.sum(np.cumsum(chances[:-1]) <= self._random.fraction()))
