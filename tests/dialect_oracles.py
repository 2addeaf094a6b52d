"""The rules of each dialect of task files, applied step by step, and random files to try them on.

A task is its start, its listed final states or None, and rows of (source, target, guard, reward).
A reward is a number, a pair (centre, reach), or a dict from guards to such pairs.
"""

import itertools
import math

import rmlang

PLAIN, ADVISORL, NOISY, EVENTS = DIALECTS = (
    "reward_machines",
    "advisorl",
    "stochastic-reward-machines",
    "rm-cooperative-marl",
)


def holds(guard, letter):
    def literal(text):
        return not literal(text[1:]) if text[0] == "!" else text == "True" or text in letter

    return any(all(map(literal, term.split("&"))) for term in guard.split("|"))


class Simulator:
    def __init__(self, dialect, start, listed, table):
        self.dialect, self.start, self.stays = dialect, start, dialect in (ADVISORL, EVENTS)
        self.guards, self.rewards = {}, {}
        for source, target, guard, reward in table:
            pair = source, -1 if not self.stays and target in listed else target
            self.rewards[pair] = reward
            if dialect == EVENTS:
                self.guards[*pair, guard] = guard
            elif dialect == ADVISORL and pair in self.guards:
                self.guards[pair] += f"|{guard}"
            else:
                self.guards[pair] = guard
        goals = {target for (_, target), reward in self.rewards.items() if reward == 1}
        self.finals = goals if self.stays else {-1, *listed}

    def step(self, state, letter):
        """The next state, and the centre and reach of the reward."""
        for (source, target, *_), guard in self.guards.items():
            matches = guard in letter if self.dialect == EVENTS else holds(guard, letter)
            if source == state and matches:
                reward = self.rewards[source, target]
                if isinstance(reward, dict):
                    reward = next((reward[one] for one in reward if holds(one, letter)), 0)
                return target, reward if isinstance(reward, tuple) else (reward, 0)
        return state if self.stays else -1, (0, 0)

    def earnable(self):
        """Each state and reward other than 0 that some trace over a, b and 0 brings together."""
        letters = [*itertools.combinations("ab0", size) for size in range(4)]
        states, found = [self.start], set()
        for state in states:
            for target, (centre, _) in (self.step(state, letter) for letter in letters):
                found |= {(state, centre)} if centre else set()
                states += [] if target in (*states, *self.finals) else [target]
        return found

    def agrees_with(self, block, labels, random, traces=40, length=8):
        declared = ", ".join(f'"{name}"' for name in labels)
        (machine,) = rmlang.loads(f"labels {{ {declared} }}\n{block}").machines.values()
        for _ in range(traces):
            chance = random.choice([1 / len(labels), 0.5])
            trace = [{one for one in labels if random.random() < chance} for _ in range(length)]
            state = self.start
            for letter, (_, paid, ended) in zip(trace, machine.run(trace), strict=True):
                state, (centre, reach) = self.step(state, letter)
                bounds = (paid.low, centre - reach), (paid.high, centre + reach)
                if ended != (state in self.finals) or not all(math.isclose(*b) for b in bounds):
                    return False
                if ended:
                    break
        return True


def random_task(dialect, random):
    def guard():
        if dialect == EVENTS:
            return random.choice(["a", "b", "0", "True"])
        literals = ["a", "b", "0", "!a", "!b", "!0", "True", "False"]
        terms = [random.sample(literals, random.randint(1, 2)) for _ in range(random.randint(1, 2))]
        return "|".join(map("&".join, terms))

    def reward():
        pairs = [(random.choice([-1, 1.1, 2]), random.choice([0, 0.2])) for _ in range(3)]
        noisy = [pairs[0], {guard(): pairs[1], guard(): pairs[2]}] if dialect == NOISY else []
        return random.choice([0, 0, 0, 1, 2, -1, *noisy * 2])

    rows = [
        (random.choice([0, 0, 1, 1, 2, 3]), random.randrange(5), guard(), reward())
        for _ in range(random.randint(2, 10))
    ]
    if dialect == EVENTS:
        rows = list({(row[0], row[2]): row for row in rows}.values())
    return 0, None if dialect in (ADVISORL, EVENTS) else random.choice([[4], [3, 4], [-1]]), rows


def text_of(dialect, start, listed, table):
    def written(reward):
        if isinstance(reward, dict):
            return f"NoisyContLabelRewardFunction({reward})"
        if isinstance(reward, tuple):
            return f"NoisyContRewardFunction{reward}"
        return reward if dialect == EVENTS else f"ConstantRewardFunction({reward})"

    rows = [f"({one[0]},{one[1]},'{one[2]}',{written(one[3])})" for one in table]
    return "\n".join([str(start), *([] if listed is None else [str(listed)]), *rows])
