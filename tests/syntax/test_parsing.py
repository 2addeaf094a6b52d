import subprocess
import sys

import pytest

from rmlang import limits
from rmlang.diagnostics import RmlangError, Source
from rmlang.syntax.ast.formulas import labels_in
from rmlang.syntax.lalr import keywords, spellings
from rmlang.syntax.parsing import parse_ltl, parse_regex, parse_spec
from rmlang.syntax.traces import parse_trace


def spec(text):
    return parse_spec(Source("test.rm", text))


def ltl(text):
    return parse_ltl(Source("ltl", text))


def regex(text):
    return parse_regex(Source("regex", text))


@pytest.mark.parametrize(
    ("text", "same", "other"),
    [
        ("a | b & c", "a | (b & c)", "(a | b) & c"),
        ("!a & b", "(!a) & b", "!(a & b)"),
        ("!a == b", "!(a == b)", "(!a) == b"),
        ("!a in {1}", "!(a in {1})", "(!a) in {1}"),
        ("a < b + c * -d", "a < (b + (c * (-d)))", "a < (b + c) * -d"),
        ("if a then b else c | d", "if a then b else (c | d)", "(if a then b else c) | d"),
        ("1e3 + 1_000 + .5", "1000 + 1000 + 0.5", "1000 + 1000 + 5"),
    ],
)
def test_expression_precedence(text, same, other):
    assert spec(f"def e = {text}") == spec(f"def e = {same}") != spec(f"def e = {other}")


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("a -> b <-> c", "a -> (b <-> c)"),
        ("a | b & c U d", "a | (b & (c U d))"),
        ("a U b R c W d M e", "a U (b R (c W (d M e)))"),
        ("F a U !b", "(F a) U (!b)"),
        ("GF a", "G(F(a))"),
        ("XXX[2] a", "X X (X[2] a)"),
        ("X[!] a", "X a"),
        ("G X G a", "G(X(G(a)))"),
        ("□(¬a ∨ ○b → ◇c ∧ d ↔ e)", "G(!a || X b -> F c && d <-> e)"),
        ("F[0..3]\n a", "F[0:3] a"),
    ],
)
def test_ltl_precedence_and_spellings(text, same):
    assert ltl(text) == ltl(same)


def test_words_that_only_look_like_operators_are_labels():
    formula = ltl('F Gold U (Fire & WX alive & A & "G" & "M" & café & start & "true")')
    names = ["Gold", "Fire", "alive", "A", "G", "M", "café", "start", "true"]
    assert [label.name for label in labels_in(formula)] == names
    assert [label.name for label in labels_in(regex("G [F & !X] U"))] == ["G", "F", "X", "U"]


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("a b | c d*", "(a b) | (c (d*))"),
        ("!a*", "[!a]*"),
        ("...*", ". . (.*)"),
        ("a...b", "a . . . b"),
        ("a+ b? c{2}", "a{1,} b{0,1} c{2,2}"),
        (".", "[true]"),
    ],
)
def test_regex_precedence(text, same):
    assert regex(text) == regex(same)


@pytest.mark.parametrize("word", sorted(spellings()[kind] for kind in keywords() - {"IF"}))
def test_keywords_are_not_reserved(word):
    text = """
        const NAME = 1
        environment mdp {
          var NAME: {NAME} = NAME
          action NAME when NAME == NAME { NAME = NAME }
          action NAME { NAME: NAME = NAME }
        }
        labels { NAME = NAME; NAME }
        machine NAME {
          start NAME
          final NAME, NAME
          NAME -> NAME on NAME reward NAME do NAME = 1
          NAME, NAME -> NAME on !NAME
        }
        advice NAME = regex { NAME NAME }
        causes { NAME => F NAME }
        learn NAME = NAME { task = NAME }
    """
    assert repr(spec(text.replace("NAME", word))) == repr(spec(text)).replace("NAME", word)


def test_layout_is_free_where_a_statement_cannot_end():
    flat = "machine m { start a; a, b -> c on (x | y) & z in {1, 2} reward if p then 1 else 2 }"
    spread = """
        machine m  # a comment
        {
          start a;;

          a,
          b -> c on (x
            | y) &  # another
            z in {
              1,
              2
            } reward if p
              then 1
              else 2
        }
    """
    assert spec(spread) == spec(flat)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: text.replace("é", "e\u0301"),
    ],
)
def test_a_file_as_editors_save_it(saved):
    text = "labels { café, हिंदी, 钥匙 }\nconst a = 1\n"
    assert spec(saved(text)) == spec(text)


def test_long_chains_are_not_nesting():
    assert len(ltl(" & ".join(["F a"] * 500)).operands) == 500
    assert ltl("(" * 2000 + "a" + ")" * 2000) == ltl("a")


def test_too_many_tokens(monkeypatch):
    monkeypatch.setattr(limits, "FILE_TOKENS", 10)
    with pytest.raises(RmlangError, match="limit of 10"):
        spec("const a = 1\n" * 3)


def test_loading_needs_neither_a_cache_folder_nor_numba(tmp_path):
    (tmp_path / "file").touch()
    code = (
        "import rmlang, sys; print(rmlang.loads('const a = 2').constants, 'numba' in sys.modules)"
    )
    env = {"HOME": str(tmp_path / "file"), "XDG_CACHE_HOME": str(tmp_path / "file" / "cache")}
    done = subprocess.run([sys.executable, "-Bc", code], env=env, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("{'a': 2} False\n", "")


def test_traces():
    assert parse_trace('a; ; b, "c; d";') == ({"a"}, set(), {"b", "c; d"}, set())
    assert parse_trace("cafe\u0301", ["café"]) == ({"café"},)


@pytest.mark.parametrize("text", ["cofee; tea", "coffee mail", '"coffee', "{coffee}"])
def test_trace_errors(text, snapshot):
    with pytest.raises(RmlangError) as caught:
        parse_trace(text, ["coffee", "mail"])
    assert str(caught.value) == snapshot


def test_a_span_holds_inner_brackets_and_leaves_out_its_own():
    (const,) = spec("\n# Why.\nconst c = ((a + b) * -(d))  # More.\n\n")
    assert const.span.text == "const c = ((a + b) * -(d))"
    assert const.value.span.text == "(a + b) * -(d)"
    assert [one.span.text for one in const.value.operands] == ["a + b", "-(d)"]


def test_deep_nesting_does_not_overflow_the_stack():
    assert ltl("(" * 3000 + "a" + ")" * 3000) == ltl("a")
    with pytest.raises(RmlangError, match="nested deeper"):
        ltl("!" * 3000 + "a")
