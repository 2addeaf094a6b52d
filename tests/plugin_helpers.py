"""Small algorithms and specs for the tests of plugins."""

from pathlib import Path

import rmlang

EXAMPLES = Path(__file__).parents[1] / "examples"
LINE = """
environment grid { map = "a.@.b"; discount = 0.9; horizon = 20 }
labels { a = at "a"; b = at "b" }
machine both { start s; final done; s -> t on a; t -> done on b reward 1 }
"""


class Wanderer:
    """Acts at random in training, and always takes action 0 on trial."""

    def __init__(self, problem):
        self.problem = problem

    def train(self, env):
        while True:
            env.reset()
            over = False
            while not over:
                step = env.step(env.action_space.sample())
                self.saw(*step)
                over = step[2] or step[3]

    def saw(self, *step):
        pass

    def policy(self):
        return self

    def act(self, state, memory):
        return 0

    def remember(self, memory, labels):
        return memory


def run(own, settings="", world=LINE, sees_machine=False, steps=300, **options):
    rmlang.algorithm("mine", sees_machine=sees_machine)(own)
    spec = rmlang.loads(f"{world}\nlearn mine {{ {settings} }}", name=str(EXAMPLES / "test.rm"))
    return rmlang.run(spec, steps=steps, **options)


def scores(results):
    return [
        (one.learn, one.seed, one.sweep, one.curve, one.policy.actions.tolist(), one.events)
        for one in results
    ]
