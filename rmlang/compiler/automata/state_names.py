"""The names of an automaton's states. They are declared by use, so a typo makes a new state."""

import re
from collections.abc import Iterator

from rmlang.compiler.semantics.errors import Report
from rmlang.diagnostics import Diagnostic, did_you_mean, warning
from rmlang.syntax.ast import tree
from rmlang.syntax.ast.expressions import Name

ANY = "any"
_WORD = re.compile(r"[A-Z]{3,}(?![a-z])|[^\W\d_][^\W\d_A-Z]{2,}")
_LONGEST_COMPARED = 80


def marked(body: tree.Automaton, mark: str) -> list[Name]:
    return [state for one in body.markings if one.mark == mark for state in one.states]


def check_states(body: tree.Automaton, report: Report) -> None:
    """A state that nothing leads to is nearly always a typo, there or in a transition's target."""
    starts = marked(body, "start")
    targets = [transition.target for transition in body.transitions]
    for state in (*(state for one in body.markings for state in one.states), *targets):
        if state.text == ANY:
            meaning = "`any` stands for every state that is not final; name one state here"
            report.add(Diagnostic("`any` can only stand before `->`", state.span, meaning))
    if not starts:
        return
    entered = {state.text: state for state in (*starts, *targets)}
    mentions = _mentions(body)
    for name, (state, *_) in mentions.items():
        if name in entered or name == ANY:
            continue
        message = f"no transition leads to the state `{name}`"
        hint = did_you_mean(name, entered)
        near = next((one for other, one in entered.items() if f"`{other}`" in (hint or "")), None)
        if near and len(mentions[near.text]) == 1:
            # Either spelling may be the wrong one.
            hint = f"if `{name}` and `{near.text}` are one state, spell them alike"
            report.add(Diagnostic(message, state.span, hint, related=((near.span, "the other"),)))
        else:
            report.add(Diagnostic(message, state.span, hint))


def mistyped_targets(body: tree.Automaton) -> Iterator[Diagnostic]:
    """Warn of each state that only one target names, if it is a slip away from another state."""
    mentions = _mentions(body)
    targets = (transition.target for transition in body.transitions)
    sinks = {one.text: one for one in targets if len(mentions[one.text]) == 1}
    if not sinks:
        return
    owners: dict[str, str] = {}
    for name in sorted(mentions, key=lambda name: -len(mentions[name])):
        blurs = list(_blurs(name))
        meant = next((owners[blur] for blur in blurs if blur in owners), None)
        if meant and name in sinks:
            message = f"the state `{name}` is named only here, and has no transition of its own"
            yield warning(message, sinks[name].span, f"did you mean `{meant}`?")
        elif name != ANY:
            for blur in blurs:
                owners.setdefault(blur, name)


def _mentions(body: tree.Automaton) -> dict[str, list[Name]]:
    """Where each state is named, in reading order."""
    states = [state for one in body.markings for state in one.states]
    states += [state for one in body.transitions for state in (*one.sources, one.target)]
    mentions: dict[str, list[Name]] = {}
    for state in sorted(states, key=lambda state: state.span.start):
        mentions.setdefault(state.text, []).append(state)
    return mentions


def _blurs(name: str) -> Iterator[str]:
    """Two names share one of these if they differ by one slip of the fingers within a word.

    `did_you_mean` is too eager for a spec that may be right: it pairs `s1` with `s2`, `got_a` with
    `got_b`, and `locked` with `unlocked`. It would also compare every sink with every state.
    """

    def blur(word: re.Match[str], letters: str) -> str:
        return (name[: word.start()] + letters + name[word.end() :]).casefold()

    if not 2 < len(name) <= _LONGEST_COMPARED:
        return
    yield name.casefold()
    yield re.sub(r"(?<=\D)_", "", name).casefold()
    for word in _WORD.finditer(name):
        letters = word[0].casefold()
        yield blur(word, f"<{''.join(sorted(letters))}>")
        if len(letters) > 3:
            # Another first letter makes another word: `fail` and `jail`.
            yield from (
                blur(word, letters[:at] + letters[at + 1 :]) for at in range(1, len(letters))
            )
