"""Telling whether a spec's Gymnasium environment is the one that it was."""

import zlib
from random import Random

from rmlang.diagnostics import RmlangError
from rmlang.gym.stepped import worlds_for
from rmlang.model.mdp import Mdp
from rmlang.model.own_rewards import with_own_rewards
from rmlang.model.settings import OWN_REWARDS
from rmlang.model.spec import Spec

_STEPS = 1000


def fingerprint(spec: Spec) -> int | None:
    """A checksum of the model, or else of a seeded rollout. None where no seed fixes the rollout,
    or where it fails: training will say why."""
    if spec.mdp:
        return _of_model(spec.mdp)
    try:
        first = _of_rollout(spec)
        return first if first == _of_rollout(spec) else None
    except RmlangError:
        return None


def _of_model(mdp: Mdp) -> int:
    """Run folders store it, so what it is computed from cannot change."""
    mdp, own = with_own_rewards(mdp)
    paid = zip(mdp.alphabet.letters, own.means[0].tolist(), strict=True)
    letters = [sorted([*letter, *[f'"{reward!r}'] * bool(reward)]) for letter, reward in paid]
    checksum = zlib.crc32(ascii((letters, mdp.discount, mdp.horizon)).encode())
    chances = mdp.probability.round(9), mdp.start_probability.round(9)
    for table in mdp.offsets, mdp.successor, mdp.letter, mdp.ends, mdp.starts, *chances:
        checksum = zlib.crc32(table.tobytes(), checksum)
    return checksum


def _of_rollout(spec: Spec) -> int:
    world, random = worlds_for(spec, [OWN_REWARDS], seed=0)[0], Random(0)
    seen: list[object] = [world.actions, world.discount, world.horizon]
    steps_left = 0
    for _ in range(_STEPS):
        if not steps_left:
            seen.append(world.reset())
            steps_left = world.horizon
        state, letter, reward, end = world.step(int(random.random() * world.actions))
        seen.append((state, sorted(map(str, letter)), f"{reward:.9g}", int(end)))
        steps_left = 0 if end or world.truncated else steps_left - 1
    return zlib.crc32(ascii(seen).encode())
