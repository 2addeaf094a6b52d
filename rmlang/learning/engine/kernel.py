"""The one training step, and the driver that feeds it from a world's tables.

Everything that changes lives in arrays, so that a run can stop and resume at any step.
"""

from typing import Any, NamedTuple

import numpy as np

from rmlang.jit import inline, lean_kernel
from rmlang.learning.engine.records import Record, Records
from rmlang.model.arrays import Bools, Floats, Ints, Offsets
from rmlang.model.sample import End

# Why a kernel returned; these combine as bits.
EPISODE_OVER, REFUTED, FULL, NEW_LETTER = 1, 2, 4, 8

SHAPES = ("constant", "uniform", "triangular", "normal", "bernoulli")
_CONSTANT, _UNIFORM, _TRIANGULAR, _NORMAL, _BERNOULLI = range(len(SHAPES))

_VARIED = -1
_STREAK = 8
_NOT_ENDED, _MACHINE_ENDED, _WORLD_ENDED = int(End.NONE), int(End.MACHINE), int(End.WORLD)


class Tables(NamedTuple):
    """A world and its tasks. Only `start`, `step` and `drive` read these."""

    actions: int
    offsets: Offsets
    successor: Ints
    probability: Floats
    letter: Ints
    ends: Bools
    starts: Ints
    start_cumulative: Floats
    task: Records
    task_starts: Ints


@inline
def _draw(owner: Record) -> np.uint64:
    """SplitMix64."""
    owner.random += np.uint64(0x9E3779B97F4A7C15)
    bits = owner.random
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))  # type: ignore[no-any-return]


@inline
def _fraction(bits: np.uint64) -> float:
    return float(np.int64(bits >> np.uint64(11))) / 2.0**53


@inline
def _best(q: Floats, state: int, memory: int) -> float:
    if q.shape[2] == 4:  # Grids are the common case, and the loop costs them a third of a step.
        vertical = max(q[state, memory, 0], q[state, memory, 2])
        return float(max(vertical, max(q[state, memory, 1], q[state, memory, 3])))
    best: float = q[state, memory, 0]
    for action in range(1, q.shape[2]):
        best = max(best, q[state, memory, np.uint64(action)])
    return best


@inline
def _choose(agent: Record, q: Floats, stages: Records) -> None:
    """ε-greedy. The random action also wins any tie for the best."""
    bits = _draw(agent)
    action = ((bits & np.uint64(0xFFFFFFFF)) * np.uint64(q.shape[2])) >> np.uint64(32)
    if _fraction(bits) >= stages[agent.stage].epsilon:
        best = q[agent.state, agent.acting, action]
        for other in range(q.shape[2]):
            value = q[agent.state, agent.acting, np.uint64(other)]
            action = np.uint64(other) if value > best else action
            best = max(best, value)
    forced = stages[agent.stage].action
    agent.action = action if forced < 0 else np.uint64(forced)


@inline
def _enter_stage(agent: Record, stages: Records) -> None:
    stage = stages[agent.stage]
    agent.acting = stage.role + agent.believed if stage.tracks else stage.role
    agent.stage_steps = 0


@inline
def _rate(agent: Record, trial: Record, outcome: np.int64, reward: float, rising: bool) -> float:
    """1 while an action has shown one outcome, as that is then exact. Once it varies, the rate
    falls with each visit: faster where updates turn, as Q is then near its goal, and not at all in
    a long streak, as Q then has far to go."""
    if trial.visits == 0:
        trial.outcome, trial.reward = outcome, reward
    elif (trial.outcome != outcome) | (trial.reward != reward):
        trial.outcome = _VARIED
    if trial.outcome != _VARIED or agent.rate > 0:
        trial.visits += np.float32(1)
        return float(agent.rate) if agent.rate > 0 else 1.0
    streak = trial.streak * (trial.rising == rising)
    counts = streak < _STREAK
    trial.visits += np.float32(int(counts) + (streak == 0))
    trial.streak, trial.rising = streak + counts, rising
    return float((agent.patience + 1) / (agent.patience + trial.visits))


@inline
def _learn(
    agent: Record,
    q: Floats,
    edges: Records,
    trials: Records,
    targets: Floats,
    state: int,
    action: int,
    successor: int,
    letter: int,
    reward: float,
    end: int,
) -> None:
    outcome = np.int64(successor) << 32 | np.int64(letter) << 2
    if agent.counterfactual:
        # QRM: every memory state learns from the step, all from the same old values.
        future, change = 0.0 if end == _WORLD_ENDED else 1.0, 0.0
        for memory in range(agent.learning_from, agent.learning_to):
            edge = edges[letter, memory]
            target = edge.reward + future * edge.carry * _best(q, successor, edge.next)
            targets[memory] = target
            change += target - q[state, memory, action]
        outcome |= end == _WORLD_ENDED
        rate = _rate(agent, trials[state, 0, action], outcome, 0.0, change > 0)
        for memory in range(agent.learning_from, agent.learning_to):
            q[state, memory, action] *= 1 - rate
            q[state, memory, action] += rate * targets[memory]
    else:
        edge = edges[letter, agent.acting]
        target = reward if end else reward + edge.carry * _best(q, successor, edge.next)
        rising = target > q[state, agent.acting, action]
        rate = _rate(agent, trials[state, agent.acting, action], outcome | end, reward, rising)
        q[state, agent.acting, action] *= 1 - rate
        q[state, agent.acting, action] += rate * target


@inline
def _best_option(agent: Record, controller: Records) -> int:
    """Among those of the believed machine state."""
    choices, best = controller[agent.state], -1
    for option in range(len(choices)):
        if choices[option].owner == agent.believed and (
            best < 0 or choices[option].value > choices[best].value
        ):
            best = option
    return best


@inline
def _choose_option(agent: Record, q: Floats, stages: Records, controller: Records) -> None:
    """ε-greedy. The options of one machine state lie side by side."""
    choices, option = controller[agent.state], _best_option(agent, controller)
    if _fraction(_draw(agent)) < stages[agent.stage].epsilon:
        first = count = 0
        for other in range(len(choices)):
            first += choices[other].owner < agent.believed
            count += choices[other].owner == agent.believed
        option = first + int(_fraction(_draw(agent)) * count)
    agent.acting = q.shape[1] - len(choices) + option
    agent.option_from, agent.option_return, agent.option_discount = agent.state, 0.0, 1.0


@inline
def _control(
    agent: Record, q: Floats, edge: Record, controller: Records, ended: bool, over: bool, end: int
) -> None:
    """HRM's controller takes the machine's `edge`, and learns once its option has `ended`."""
    agent.option_return += agent.option_discount * edge.reward
    agent.option_discount *= agent.discount
    agent.believed = edge.next
    if not (ended or over):
        return
    choice = controller[
        agent.option_from, np.int64(agent.acting) + controller.shape[1] - q.shape[1]
    ]
    if end != _NOT_ENDED:
        future = 0.0
    elif ended:
        future = controller[agent.state, _best_option(agent, controller)].value
    else:
        future = choice.value  # The controller knows nothing of the place where the horizon cut.
    target = agent.option_return + agent.option_discount * future
    outcome = np.int64(agent.state) << 2 | end
    # The same end by a longer way is another outcome.
    rate = _rate(agent, choice, outcome, agent.option_discount, target > choice.value)
    choice.value += rate * (target - choice.value)


@inline
def _count(
    agent: Record, heads: Offsets, outcomes: Records, successor: int, letter: int, end: int
) -> None:
    actions = heads.shape[1] - 1
    if agent.episode_steps == 0:
        heads[agent.state, actions] += 1
    index = np.uint64(heads[agent.state, agent.action])
    while index and (outcomes[index].successor != successor) | (outcomes[index].letter != letter):
        index = np.uint64(outcomes[index].next)
    if not index:
        agent.outcomes += 1
        index = np.uint64(agent.outcomes)
        new = outcomes[index]
        new.pair = np.int64(agent.state) * actions + np.int64(agent.action)
        new.successor, new.letter, new.next = successor, letter, heads[agent.state, agent.action]
        heads[agent.state, agent.action] = index
    outcomes[index].count += 1
    outcomes[index].endings += end == _WORLD_ENDED


@inline
def _is_counterexample(agent: Record, edge: Record, reward: float, end: int) -> bool:
    if end != _WORLD_ENDED and (end == _MACHINE_ENDED) != (edge.carry == 0):
        return True
    low, high = min(edge.low, reward), max(edge.high, reward)
    if high - low > edge.width + 1e-9 * max(abs(low), abs(high)):
        return True
    edge.low, edge.high = low, high
    return False


@inline
def _begin(agent: Record, q: Floats, stages: Records, controller: Records, state: int) -> None:
    agent.state, agent.believed, agent.episode_steps = state, 0, 0
    agent.begun += 1
    _enter_stage(agent, stages)
    if len(controller):
        _choose_option(agent, q, stages, controller)
    _choose(agent, q, stages)


@inline
def _tick(
    agent: Record,
    q: Floats,
    edges: Records,
    trials: Records,
    targets: Floats,
    stages: Records,
    log: Records,
    heads: Offsets,
    outcomes: Records,
    controller: Records,
    successor: int,
    letter: int,
    reward: float,
    end: int,
) -> int:
    state, action = agent.state, agent.action
    _learn(agent, q, edges, trials, targets, state, action, successor, letter, reward, end)
    signal = 0
    if len(outcomes):
        _count(agent, heads, outcomes, successor, letter, end)
        signal = FULL if agent.outcomes + 1 == len(outcomes) else 0
    agent.steps += 1
    agent.episode_steps += 1
    agent.stage_steps += 1
    agent.state = successor

    if agent.watching:
        edge = edges[letter, agent.believed]
        signal |= REFUTED if _is_counterexample(agent, edge, reward, end) else 0
        agent.believed = edge.next

    edge, stage = edges[letter, agent.acting], stages[agent.stage]
    agent.acting = edge.next
    over = end != _NOT_ENDED or agent.episode_steps >= agent.horizon
    attained = stage.seeks and (edge.carry == 0 or _best(q, successor, edge.next) <= 0)
    if attained or agent.stage_steps >= stage.steps:
        if stage.last:
            over = True
        else:
            agent.stage += np.uint64(1)
            _enter_stage(agent, stages)

    if len(controller):
        has_ended = edge.carry == 0
        _control(agent, q, edges[letter, agent.believed], controller, has_ended, over, end)
        if has_ended and not over:
            _choose_option(agent, q, stages, controller)

    if len(log):
        entry = log[agent.logged]
        entry.state, entry.action, entry.successor = state, action, successor
        entry.letter, entry.reward, entry.end = letter, reward, end
        entry.first = agent.episode_steps == 1
        agent.logged += 1
        signal |= FULL if agent.logged == len(log) else 0

    if not over:
        _choose(agent, q, stages)
        return signal
    while not stages[agent.stage].last:
        agent.stage += np.uint64(1)
    agent.stage = (np.int64(agent.stage) + 1) % len(stages)
    agent.episodes += 1
    agent.episode_steps = -1
    return signal | EPISODE_OVER


@lean_kernel
def tick(
    agents: Records,
    q: Floats,
    edges: Records,
    trials: Records,
    targets: Floats,
    stages: Records,
    log: Records,
    heads: Offsets,
    outcomes: Records,
    controller: Records,
    successor: int,
    letter: int,
    reward: float,
    end: int,
) -> int:
    """Learn from one step, count it, log it, and choose the next action."""
    step = successor, letter, reward, end
    return _tick(
        agents[0], q, edges, trials, targets, stages, log, heads, outcomes, controller, *step
    )


@lean_kernel
def begin(agents: Records, q: Floats, stages: Records, controller: Records, state: int) -> None:
    """Start an episode in `state`."""
    _begin(agents[0], q, stages, controller, state)


@lean_kernel
def take_stage(agents: Records, q: Floats, stages: Records) -> None:
    """Choose afresh in mid-episode, after the stages or the memory changed."""
    _enter_stage(agents[0], stages)
    _choose(agents[0], q, stages)


@lean_kernel
def take_option(agents: Records, q: Floats, stages: Records, controller: Records) -> None:
    """Choose an option afresh in mid-episode, after the options changed."""
    _choose_option(agents[0], q, stages, controller)


@lean_kernel
def relearn(
    agents: Records, q: Floats, edges: Records, trials: Records, targets: Floats, steps: Records
) -> None:
    """Learn again from logged steps."""
    for old in steps:
        step = (old.state, old.action, old.successor, old.letter, old.reward, old.end)
        _learn(agents[0], q, edges, trials, targets, *step)


@inline
def _start(world: Record, tables: Tables) -> int:
    chance, low, high = _fraction(_draw(world)), 0, len(tables.starts) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (
            (low, middle) if chance < tables.start_cumulative[middle] else (middle + 1, high)
        )
    world.state = tables.starts[low]
    world.task_state = tables.task_starts[world.episodes % len(tables.task_starts)]
    world.episodes += 1
    return int(world.state)


@inline
def _outcome(world: Record, tables: Tables, action: int) -> np.uint64:
    pair = world.state * np.uint64(tables.actions) + np.uint64(action)
    first, last = tables.offsets[pair], tables.offsets[pair + np.uint64(1)] - 1
    outcome = first
    if first < last:
        # Without an early exit, there is no branch to mispredict.
        chance = _fraction(_draw(world))
        for other in range(first, last):
            chance -= tables.probability[np.uint64(other)]
            outcome += chance >= 0
    return np.uint64(outcome)


@inline
def _pay(world: Record, edge: Record) -> float:
    first: float = edge.first
    if edge.kind == _CONSTANT:
        return first
    second: float = edge.second
    third: float = edge.third
    chance = _fraction(_draw(world))
    if edge.kind == _UNIFORM:
        return first + chance * (second - first)
    if edge.kind == _BERNOULLI:
        return third + second if chance < first else third
    if edge.kind == _NORMAL:
        # Box and Muller. `chance` may be 0 but never 1, so the logarithm is finite.
        radius = np.sqrt(-2 * np.log(1 - chance))
        return first + second * float(radius * np.cos(2 * np.pi * _fraction(_draw(world))))
    low, mode, high = first, second, third
    if chance * (high - low) < mode - low:
        return low + float(np.sqrt(chance * (high - low) * (mode - low)))
    return high - float(np.sqrt((1 - chance) * (high - low) * (high - mode)))


@lean_kernel
def drive(
    worlds: Records,
    tables: Tables,
    known_as: Ints,
    agents: Records,
    q: Floats,
    edges: Records,
    trials: Records,
    targets: Floats,
    stages: Records,
    log: Records,
    heads: Offsets,
    outcomes: Records,
    controller: Records,
    until_step: int,
    until_episode: int,
) -> int:
    """Train on a world's tables. `known_as` turns its letter numbers into the learner's."""
    world, agent = worlds[0], agents[0]
    while agent.steps < until_step and agent.episodes < until_episode:
        if agent.episode_steps < 0:
            _begin(agent, q, stages, controller, _start(world, tables))
        random_before = world.random
        outcome = _outcome(world, tables, agent.action)
        world.letter = tables.letter[outcome]
        if known_as[world.letter] < 0:
            world.random = random_before  # The same step will be drawn again.
            return NEW_LETTER
        edge = tables.task[world.task_state, world.letter]
        world.state, world.task_state = tables.successor[outcome], edge.next
        reward = _pay(world, edge)
        end = _WORLD_ENDED if tables.ends[outcome] else _MACHINE_ENDED if edge.ends else _NOT_ENDED
        letter: Any = np.uint32(known_as[world.letter])
        step = world.state, letter, reward, end
        signal = _tick(
            agent, q, edges, trials, targets, stages, log, heads, outcomes, controller, *step
        )
        if signal & (REFUTED | FULL):
            return signal
    return 0
