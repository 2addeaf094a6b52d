"""What people bring from other notations, and what to write here instead."""

import re
from itertools import pairwise
from typing import NamedTuple

from rmlang.diagnostics import Diagnostic
from rmlang.syntax.errors.unexpected import UnexpectedToken
from rmlang.syntax.lexer import Token


class _Hint(NamedTuple):
    expected: str | None
    """A token that the grammar could take here, which tells what is being written."""
    pattern: str
    """`‸` stands before the token that it cannot take, and a space for a blank or none."""
    message: str
    help: str
    """Both may quote the pattern's groups."""
    marks: tuple[int, int] = (0, 0)
    """The first and the last token to point at, counted from `‸`."""


_IN_FORMULA, _AFTER_FORMULA, _IN_REGEX, _IN_EXPRESSION = "TEMPORAL", "UNTIL", "DOT", "AT"
_PREFIXES = frozendict(
    {"eventually|finally|f": "F", "always|globally|g": "G", "next|x": "X", "never": "G !"}
)
_INFIXES = frozendict(
    {"until|u": "U", "releases?": "R", "unless": "W", "implies": "->", "iff": "<->"}
)
_PAST_PREFIXES = frozendict(
    {
        "O": ("once", "`G(b -> O a)` is `!b W a`"),
        "P": ("previously", "`G(b -> P a)` is `!b W a`"),
        "H": ("historically", "`G(b -> H a)` is `G(!a -> G !b)`"),
        "Y": ("yesterday", "`G(b -> Y a)` is `!b & G(X b -> a)`"),
        "Z": ("weak yesterday", "`G(b -> Z a)` is `G(X b -> a)`"),
        "WY": ("weak yesterday", "`G(b -> WY a)` is `G(X b -> a)`"),
    }
)
_PAST_INFIXES = frozendict(
    {
        "S": ("since", "`a S b` at the last step is `F(b & WX G a)`"),
        "T": ("trigger", "`a T b` at the last step is `G(b | X F a)`"),
    }
)
_NO_OPERATOR = "`{0}` is not an operator"
_NO_IF = "an update cannot stand inside an `if`"
_USE_WHEN = "guard the rule, as in `action a when n < 4`, or write `n = if n < 4 then n + 1 else n`"

# fmt: off
_HINTS = (
    # LTL
    _Hint("COLON", r"([FG◇□]) \[ ([^][,]+?) ‸[,;] ([^][,]+?) \]",
          "a `:` stands between the bounds", "write `{0}[{1}:{2}]`"),
    _Hint(_IN_FORMULA, r"‸(<>)", _NO_OPERATOR, "write `F`", (0, 1)),
    _Hint(_IN_FORMULA, r"‸(\[ \])", _NO_OPERATOR, "write `G`", (0, 1)),
    _Hint("_NOT", r"[FGX◇□○] \[ ‸\]", "`[]` is not an operator", "write `G`", (-1, 0)),
    _Hint(_IN_FORMULA, r"\b([URWM]) ‸[\[<≤]", "`{0}` takes no bounds",
          "for a deadline, add `F`, as in `(a U b) & F[0:3] b`"),
    _Hint(_IN_FORMULA, r"([FG◇□]) ‸(?:<=|≤) (\w+)",
          "bounds stand in square brackets", "write `{0}[0:{1}]`", (0, 1)),
    _Hint(_IN_FORMULA, r"([FG◇□]) ‸[<>≥]",
          "bounds stand in square brackets", "give the first step and the last: `{0}[0:3]`"),
    *(_Hint(_AFTER_FORMULA, pattern.format(op), f"`{op}` ({name}) is a past operator",
            f"formulas speak of this step and later ones: {hint}", marks)
      for pattern, marks, past in ((r"\b{} ‸[\w(!\"]", (-1, -1), _PAST_PREFIXES),
                                   (r"‸{}\b", (0, 0), _PAST_INFIXES))
      for op, (name, hint) in past.items()),
    _Hint(_AFTER_FORMULA, r"\b(N|wX|W[Nn]ext) ‸[\w(!\"]",
          "`{0}`, the weak next of other tools, is not an operator", "write `WX`", (-1, -1)),
    *(_Hint(_AFTER_FORMULA, rf"(?i)\b({words}) ‸[\w(!\"]", _NO_OPERATOR, f"write `{op}`", (-1, -1))
      for words, op in _PREFIXES.items()),
    *(_Hint(_AFTER_FORMULA, rf"(?i)‸({words})\b", _NO_OPERATOR, f"write `{op}`")
      for words, op in _INFIXES.items()),
    _Hint(_AFTER_FORMULA, r"‸(<=>)", _NO_OPERATOR, "write `<->`", (0, 1)),
    _Hint(_AFTER_FORMULA, r"‸(/\\)", _NO_OPERATOR, "write `&`", (0, 1)),
    _Hint(_AFTER_FORMULA, r"‸(\\/)", _NO_OPERATOR, "write `|`", (0, 1)),
    _Hint(_AFTER_FORMULA, r"‸(V)\b", _NO_OPERATOR, "write `R`"),
    _Hint(_AFTER_FORMULA, r"\w‸\.ltlf?$", "this is the name of a file, not a formula",
          "`rmlang dfa FILE` reads it"),
    _Hint(_AFTER_FORMULA, r"‸(\^|xor\b)", _NO_OPERATOR, "write `!(a <-> b)`"),
    _Hint(_AFTER_FORMULA, r"\w ‸(?:[=!<>]=|[<>] [\w-])",
          "a formula reads labels, and cannot compare",
          "name the comparison in a `labels` block, and use that label"),
    _Hint("_CAUSES", r"‸([⇒⟹⟶▶▹⊳])", "`{0}` cannot stand here", "write `=>`"),
    # Regular expressions
    _Hint("_NOT", r"\[ ‸\^ (\w*)", "`^` does not negate", "write `[!{0}]`"),
    _Hint(_IN_REGEX, r"‸([$^])", "a regex needs no `{0}`",
          "it always matches the whole trace, so leave out `^` and `$`"),
    _Hint("COMMA", r"[^=]\{ (\w+) ‸(?::|\.\.) (\w+) \}",
          "a `,` stands between the counts", "write `{{{0},{1}}}`"),
    # Environments
    _Hint("NAME", r"^environment ‸\{", "this environment has no kind",
          "write `environment grid`, `environment mdp` or `environment gymnasium`"),
    _Hint("RPAR", r"\bobservation \)? [=!]= \([^()]*‸,", "there are no tuples",
          "compare the parts, as in `observation[0] == 1 & observation[1] == 2`"),
    _Hint("DIVIDE", r"‸\?.*:", "there is no `? :` operator", "write `if c then a else b`"),
    _Hint("RPAR", r"^start = \([^()]*‸,", "a start is not given by its coordinates",
          "put `@` on the map"),
    _Hint("RPAR", r"^(?:option\b|task =|advice =).*‸,",
          "round brackets do not make a list", "lists are written `[…]`"),
    _Hint(None, r"(\w+)‸['′’] =", "an update takes no prime",
          "drop it: `{0} = …` sets the next value"),
    _Hint(None, r"^if\b.*\b(?:then|else)\b \w+ ‸=", _NO_IF, _USE_WHEN),
    _Hint("THEN", r"^if\b.*‸[{:]", _NO_IF, _USE_WHEN),
    _Hint("EQUAL", r"(?:[:,]|\bdo) if ‸", _NO_IF, _USE_WHEN, (-1, -1)),
    _Hint(None, r"(-?\w+) ‸\.\.\. (-?\w+)", "a range has two dots", "write `{0}..{1}`"),
    _Hint(_IN_EXPRESSION, r"\d % ‸", "`%` is the remainder of a division, not per cent",
          "write a share, such as `0.1` for 10%", (-2, -1)),
    # Machines
    _Hint("OTHERWISE", r"‸(else|default)\b (?:reward\b|do\b|[;}\n]|$)",
          "`{0}` cannot stand here", "write `otherwise`"),
    _Hint("START", r"^‸\* ->", "`*` is not a state", "write `any` for every state"),
    _Hint(_IN_EXPRESSION, r"\breward ‸([=:])", "`reward` takes no `{0}`",
          "leave it out, as in `reward 1`"),
    _Hint("REWARD", r"\bon\b(?!.*\bdo\b).*‸, (?!\s|\d|reward\b|do\b|\w+ ->)",
          "a comma cannot join guards", "write `&` for both, or `|` for either"),
    _Hint("_ARROW", r"^(init|initial)\b ‸", "unknown keyword `{0}`", "write `start`", (-1, -1)),
    _Hint("_ARROW", r"^(terminals?)\b ‸", "unknown keyword `{0}`", "write `final`", (-1, -1)),
    _Hint("_ARROW", r"^(states?)\b ‸", "unknown keyword `{0}`",
          "states need no declaration: name them in `start` and in transitions", (-1, -1)),
    # Experiments
    _Hint("LBRACE", r"^learn (\w+) ‸(?:[;\n]|$)", "a `learn` block needs its braces",
          "write `learn {0} {{}}`"),
    _Hint(None, r"(?i)\bq‸-learning", "a name cannot hold a hyphen", "write `qlearning`", (-1, 1)),
    # Names
    _Hint(None, r"\b([^\W\d]\w*)‸-(\w+)", "a name cannot hold a hyphen", "write `{0}_{1}`",
          (-1, 1)),
)
# fmt: on
_TOKENS_SEEN = 60


def other_notation(at: UnexpectedToken) -> Diagnostic | None:
    before = at.before[-_TOKENS_SEEN:]
    tokens = [*before, at.token, *at.after]
    text = _written(tokens, at.token)
    for one in _HINTS:
        if one.expected and one.expected not in at.expected:
            continue
        if found := re.search(one.pattern.replace(" ", " ?"), text):
            first, last = (tokens[len(before) + offset] for offset in one.marks)
            words = found.groups()
            return at.say(one.message.format(*words), one.help.format(*words), first, last)
    return None


def _written(tokens: list[Token], refused: Token) -> str:
    """The tokens as text, with single blanks, and without what strings hold."""
    text = ""
    for previous, token in pairwise([tokens[0], *tokens]):
        text += " " * (token.start > previous.end) + "‸" * (token is refused)
        text += '""' if "STRING" in token.kind else token.text[:40].replace("‸", "?")
    return text
