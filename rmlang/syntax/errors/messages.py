"""The words for a syntax error. A likely mistake has its own; the rest say what was expected."""

import re
import unicodedata
from collections.abc import Callable

from rmlang.diagnostics import Diagnostic, did_you_mean
from rmlang.syntax.errors.other_notations import other_notation
from rmlang.syntax.errors.unexpected import UnexpectedToken
from rmlang.syntax.lalr import END_OF_TEXT, keywords, spellings

_WORDS = frozendict({"and": "&", "or": "|", "not": "!"})
_SIGNS = frozendict(
    {
        **dict.fromkeys(["→", "⟶", "=>", "⇒"], "->"),
        **dict.fromkeys("−–—", "-"),
        "≤": "<=",
        "≥": ">=",
        "≠": "!=",
        "×": "*",
        "÷": "/",
        "~": "!",
        "…": "..",
    }
)
_PAIRS = frozendict(
    {"=<": "<=", "=>": ">=", "<>": "!=", "=!": "!=", ":=": "=", "===": "==", "-->": "->"}
)
_QUOTES = frozenset("“”„‘’«»'`")
_COMMENT = "a comment starts with `#`"


def explain(at: UnexpectedToken) -> Diagnostic:
    explanations = (explainer(at) for explainer in _EXPLAINERS)
    return next(filter(None, explanations), None) or _unexpected(at)


def number_help(text: str) -> str | None:
    """How to write a number that was written with commas, if `text` is one."""
    if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", text):
        return f"write `{text.replace(',', '_')}`"
    return f"write `{text.replace(',', '.')}`" if re.fullmatch(r"-?\d+,\d+", text) else None


def _comment(at: UnexpectedToken) -> Diagnostic | None:
    if at.token.text + at.following.text == "/*":
        return at.say("`/*` does not start a comment", _COMMENT, to=at.following)
    if at.token.text in ("//", "%") and not at.before:
        return at.say(f"`{at.token.text}` does not start a comment", _COMMENT)
    for token in [*at.before, at.token]:
        rest = at.source.text[token.end : token.end + 80].partition("\n")[0]
        if token.text == "//" and (token is at.token or re.match(r"\s*\w+[ ,:']+\w", rest)):
            return at.say("`//` divides; it does not start a comment", _COMMENT, token)
    return None


def _string(at: UnexpectedToken) -> Diagnostic | None:
    if at.token.kind == "UNCLOSED_LONG_STRING":
        opening = at.token._replace(end=at.token.start + 3)
        return at.say('this `"""` is never closed', 'end the text with another `"""`', opening)
    if at.token.kind == "UNCLOSED_STRING":
        hint = 'close it with `"`; text of several lines stands between `"""` and `"""`'
        return at.say("this string is not closed on its line", hint)
    if at.token.text in _QUOTES:
        kind = "this kind of quote" if at.token.text.isascii() else "a curly quote"
        return at.say(f"{kind} cannot start a string", 'use straight double quotes: `"`')
    if at.opens_map:
        return at.say("expected a map", 'draw it between `"""` and `"""`, or use `file("map.txt")`')
    if at.previous.kind in ("AT", "PUSH", "BLOCK") and at.token.kind not in ("_END", END_OF_TEXT):
        word = at.previous.text
        return at.say(f"`{word}` needs its tiles in quotes", f'write `{word} "{at.token.text}"`')
    return None


def _operator_as_label(at: UnexpectedToken) -> Diagnostic | None:
    if "TEMPORAL" not in at.expected:
        return None
    word = at.token if at.token.kind == "UNTIL" else at.previous
    if at.previous.kind == "TEMPORAL" and at.following.kind in ("NAME", "STRING", "LPAR", "_NOT"):
        word = at.previous  # As in `G U a`, where `U` does have its operands.
    if word.kind not in ("TEMPORAL", "UNTIL") or not word.text.isalpha():
        return None
    needs = "a formula after it" if word.kind == "TEMPORAL" else "a formula on each side"
    hint = f'if `{word.text}` is a label, quote it: `"{word.text}"`'
    return at.say(f"`{word.text}` is an operator, and needs {needs}", hint, word)


def _spelling(at: UnexpectedToken) -> Diagnostic | None:
    for word in (at.token, at.previous):
        if word.kind == "NAME" and (sign := _WORDS.get(word.text.lower())):
            return at.say(f"`{word.text}` is not an operator", f"write `{sign}`", word)
    for first, last in ((at.previous, at.token), (at.token, at.following)):
        pair = first.text + last.text
        if first.end == last.start and pair in _PAIRS:
            return at.say(f"`{pair}` is not an operator", f"write `{_PAIRS[pair]}`", first, last)
        if first.end == last.start and pair in ("+=", "-=", "++") and at.before:
            name = next((one.text for one in at.before[::-1] if one.kind == "NAME"), "n")
            hint = f"write it out, as in `{name} = {name} {pair[0]} 1`"
            return at.say(f"`{pair}` is not an operator", hint, first, last)
    text = at.token.text
    if text == "=>" and "COMPARE" in at.expected:
        return at.say("`=>` is not a comparison", "write `>=`")
    if text in _SIGNS and (_SIGNS[text] != "->" or "_ARROW" in at.expected):
        return at.say(f"`{text}` cannot stand here", f"write `{_SIGNS[text]}`")
    if (text == "^" and "DIVIDE" in at.expected) or at.previous.text + text == "**":
        return at.say("there is no operator for powers", "multiply, or write a number like `1e6`")
    return None


def _second_formula(at: UnexpectedToken) -> Diagnostic | None:
    begins = at.token.kind in ("NAME", "STRING", "NUMBER", "LPAR", "_NOT", "TEMPORAL")
    if begins and at.token.indent is not None and {"UNTIL", END_OF_TEXT} <= at.expected:
        return at.say("a second formula starts here", "give one at a time, or join them with `&`")
    return None


def _number(at: UnexpectedToken) -> Diagnostic | None:
    number = at.previous
    if number.kind != "NUMBER" or number.end != at.token.start:
        return None
    written = re.match(r"\d+(,\d+)+", at.source.text[number.start : number.start + 40])
    if written and (hint := number_help(written[0])):
        whole = number._replace(end=number.start + written.end())
        return at.say("a number cannot hold a comma", hint, whole)
    if at.token.text == ".":
        return at.say("a number cannot end in a dot", f"write `{number.text}`", number, at.token)
    if at.token.kind == "NAME":
        hint = "numbers look like `3`, `0.5`, `1e6` or `200_000`; a name starts with a letter"
        return at.say(f"`{number.text}{at.token.text}` is not a number", hint, number, at.token)
    return None


def _equals(at: UnexpectedToken) -> Diagnostic | None:
    text = at.token.text
    kinds = [token.kind for token in at.before]
    if text == "=" and "COMPARE" in at.expected and kinds[-2:] == ["COMMA", "NAME"]:
        hint = "put each on a line of its own, or `;` between them"
        return at.say("a comma cannot separate settings", hint, at.before[-2])
    if {"COLON", "_AND"} <= at.expected and kinds[:2] == ["NAME", "COMPARE"]:
        return at.say(f"`{at.before[1].text}` does not set a variable", "write `=`", at.before[1])
    if text == "=" and "COMPARE" in at.expected:
        return at.say("`=` does not compare", "write `==`")
    if text in (":", "==") and "EQUAL" in at.expected:
        return at.say(f"expected `=`, found `{text}`", "a value is given with `=`")
    if text in ("=", ":") and len(at.before) == 1 and at.previous.kind in keywords():
        return at.say(f"`{at.previous.text}` takes no `{text}`", f"leave out the `{text}`")
    if at.token.kind == "COMPARE" and at.follows("COMPARE") and "_AND" in at.expected:
        return at.say("comparisons cannot be chained", "join two with `&`, as in `0 < x & x < 5`")
    return None


def _statement(at: UnexpectedToken) -> Diagnostic | None:
    token = at.token
    if "OTHERWISE" in at.expected:
        hint = "a transition reads `from -> to on guard`, or `from -> to otherwise`"
        if token.kind in ("_END", "RBRACE", "REWARD", "DO"):
            return at.say("this transition has no guard", hint)
        if token.kind in ("WHEN", "IF", "COLON"):
            return at.say(f"expected `on`, found `{token.text}`", hint)
        return at.say("missing `on` before the guard", hint)
    if at.before[:1] and at.before[0].kind == "VAR" and not at.follows("EQUAL"):
        hint = "write `var n: 0..4 = 0`, `var open: bool = true` or `var size: {small, big} = any`"
        return at.say(_unexpected(at).message, hint)
    if token.kind == "NAME" and at.following.text == "=" and "IMPORT" in at.expected:
        hint = f"write `const {token.text} = …`, or put the setting inside its block"
        return at.say(f"`{token.text}` is set outside any block", hint)
    if token.kind == "_AND" and "DOT" in at.expected:
        return at.say("a guard of several labels needs square brackets", "write it like `[a & b]`")
    if "_CAUSES" in at.expected and token.kind in ("_END", "RBRACE"):
        return at.say("this cause has no `=>`", "a cause reads `premise => conclusion`")
    if token.kind == "RBRACE" and "IMPORT" in at.expected:
        return at.say("this `}` closes nothing")
    if not at.before and token.kind in ("_AND", "_OR", "STAR", "COMPARE") and "_END" in at.expected:
        hint = "to go on with the line above, end that line with the operator"
        return at.say(f"a statement cannot start with `{token.text}`", hint)
    if at.previous.kind == "NAME" and at.previous.text == "if":
        return at.say("an `if` inside an expression needs brackets", None, at.previous)
    if len(at.before) == 1 and at.previous.kind == "NAME":
        return _mistyped_keyword(at)
    return None


def _mistyped_keyword(at: UnexpectedToken) -> Diagnostic | None:
    word = at.previous
    assert at.position.below
    if word.text in ("reward", "do") and "_ARROW" in at.expected:
        form = "a transition reads `from -> to on guard reward 1 do n = 0`"
        return at.say(f"`{word.text}` must stand on the line of its transition", form, word)
    hint = did_you_mean(word.text, _keywords_in(set(at.position.below.expected())))
    return at.say(f"unknown keyword `{word.text}`", hint, word) if hint else None


def _stray(at: UnexpectedToken) -> Diagnostic | None:
    if at.token.kind != "STRAY":
        return None
    char = at.token.text
    if char.isascii() and char.isprintable():
        return at.say(f"unexpected character `{char}`")
    plain = unicodedata.normalize("NFKC", char)
    hint = f"write `{plain}`" if plain.isascii() and plain.isprintable() else None
    name = f"U+{ord(char):04X} {unicodedata.name(char, '').lower()}".strip()
    return at.say(f"unexpected character ({name})", hint)


_EXPLAINERS: tuple[Callable[[UnexpectedToken], Diagnostic | None], ...] = (
    _comment,
    other_notation,
    _string,
    _spelling,
    _stray,
    _second_formula,
    _operator_as_label,
    _number,
    _equals,
    _statement,
)

_PHRASES = (
    ("IMPORT", "a declaration, such as `environment`, `labels`, `machine` or `learn`"),
    ("TEMPORAL", "a formula"),
    ("NOTHING", "an update such as `n = n + 1`, or `nothing`"),
    ("AT", "an expression"),
    ("START", "a transition, `start`, `final` or `accept`"),
    ("ACTION", "a setting such as `discount = 0.9`, or a `var`, `action` or `end`"),
)
_NAMES = frozendict(
    {
        "NAME": "a name",
        "NUMBER": "a number",
        "STRING": "a string in double quotes",
        "_CAUSES": "`=>`",
        "_END": "the end of the statement",
        END_OF_TEXT: "the end of the text",
    }
)
_OPERATORS = frozenset({"PLUS", "MINUS", "STAR", "QUESTION", "IN"})


def _keywords_in(kinds: frozenset[str] | set[str]) -> list[str]:
    return sorted(spellings()[kind] for kind in kinds & keywords())


def _unexpected(at: UnexpectedToken) -> Diagnostic:
    token = at.token
    found = {"\n": "the end of the line", "": "the end of the text"}.get(token.text)
    found = found or ("a string" if token.kind.endswith("STRING") else f"`{token.text[:40]}`")
    hint = did_you_mean(token.text, _keywords_in(at.expected)) if token.kind == "NAME" else None
    return at.say(f"expected {_wanted(at.expected)}, found {found}", hint)


def _wanted(kinds: frozenset[str]) -> str:
    for kind, phrase in _PHRASES:
        if kind in kinds:
            return phrase
    if "DOT" in kinds:
        return "a label, `.` or a guard in square brackets"
    if "NAME" in kinds:
        return "a name"
    has_operator = bool(kinds & {"_AND", "PLUS"})
    left_out = _OPERATORS | ({"LPAR", "LSQB"} if has_operator else set())
    left_out |= {"_ARROW"} if "IFF" in kinds else set()
    left_out |= {"RBRACE", END_OF_TEXT} if "_END" in kinds else set()
    signs = [spellings()[kind] for kind in kinds - left_out if kind in spellings()]
    options = ["an operator"] * has_operator
    options += sorted(f"`{sign}`" for sign in signs if sign.isascii())
    options += [name for kind, name in _NAMES.items() if kind in kinds - left_out]
    return " or ".join(filter(None, [", ".join(options[:-1]), options[-1]]))
