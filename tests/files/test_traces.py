import csv
import io

import numpy as np
import pytest

from rmlang import RmlangError
from rmlang.files.traces import read_traces, traces_csv, traces_of
from rmlang.model.sample import End

CLEAN = "episode,labels,reward,done\n1,a,0,0\n1,,-0.5,0\n1,a b,1250,1\n2,b,0.25,0\n"
EPISODES = [
    ([({"a"}, 0), (set(), -0.5), ({"a", "b"}, 1250)], End.MACHINE),
    ([({"b"}, 0.25)], End.NONE),
]


def episodes_of(sample):
    steps = list(zip(sample.alphabet.trace(sample.letters), sample.rewards.tolist(), strict=True))
    return [(steps[sample.steps(number)], sample.ends[number]) for number in range(len(sample))]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "traces.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return episodes_of(read_traces(tmp_path / "traces.csv").sample)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.rstrip(),
        CLEAN.replace(",0\n", "\n").rstrip(),
        CLEAN.replace(",0\n", ",\n").rstrip(),
        CLEAN.replace("1,a,0", "１,a,0"),
        CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
        CLEAN.replace("1250", '"1,250"').replace("-", "−").replace("a b", '"b, a"'),
        "Robot runs, March\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        CLEAN.replace("episode,labels", "Episode , LABELS").replace(",1\n", ",TRUE\n"),
        CLEAN.replace(",0\n", "\n").replace("2,b", "episode,labels,reward,done\n2,b"),
        "reward,step,labels,terminated,episode,note\n"
        "-.5,2,,no,x,\n0,1,a,no,x,\n.25,1,b,no,y,hm\n1.25e3,3,b a,yes,x,\n",
    ],
)
def test_spreadsheet_forms_read_like_the_clean_file(read, text):
    assert read(text) == EPISODES


@pytest.mark.parametrize(
    ("text", "message", "line"),
    [
        (CLEAN.replace("reward", "rewrd"), "no column `reward`", 1),
        (CLEAN.replace("done", "Reward"), "two columns `reward`", 1),
        (CLEAN.replace("-0.5", "-0,5"), "has 5 values", 3),
        (CLEAN.replace("-0.5", "nan"), "`nan` is not a number", 3),
        (CLEAN.replace("-0.5", ""), "a number is missing", 3),
        ('episode,labels,reward\n1,a,"1,250"\n', "could mean 1.25 or 1250", 2),
        (CLEAN.replace("a b", "a-b"), "`a-b` cannot name a label", 4),
        (CLEAN.replace(",1\n", ",maybe\n"), "neither true nor false", 4),
        (CLEAN.replace("2,b", "1,b"), "goes on after its end", 5),
        (CLEAN.replace("1,,", "2,,"), "episode 1 comes back", 4),
        (CLEAN.replace("1,a,0", "#REF!,a,0"), "`#REF!` names no episode", 2),
        (CLEAN.removesuffix(",0\n"), "cut short: it has no value for `done`", 5),
        (CLEAN.removesuffix("0\n"), "cut short: it has no value for `done`", 5),
        (CLEAN.replace("-0.5,0", "-0."), "cut short: it has no value for `done`", 3),
        (CLEAN + "2,a\n", "cut short: it has no value for `reward`", 6),
        ("episode,labels,reward,note\n1,a,0.5,\n1,a,1", "cut short", 3),
        ('episode,reward,labels\n1,0,a\n1,0,"a, b', "left open", 3),
        (CLEAN.replace("done", "Terminal").replace(",1\n", ",2\n"), "column `Terminal`", 4),
        ("episode,labels,reward,done,dones\n1,a,0,1,0\n", "`done` and `dones` disagree", 2),
        ("episode,labels,reward,done,terminal\n1,a,0,0,1\n", "disagree", 2),
        (CLEAN + ",,1249.75,\n", "names no episode", 6),
        ("episode,step,labels,reward\n1,1,a,0\n1,1,b,0\n", "this step twice", 3),
        ("episode,labels,reward\n", "no rows", None),
        ("\n", "is empty", None),
        (CLEAN.encode("utf-16"), "not UTF-8", None),
    ],
)
def test_a_faulty_file_gets_its_cause_and_line(read, text, message, line):
    with pytest.raises(RmlangError) as failure:
        read(text)
    (diagnostic,) = failure.value.diagnostics
    assert message in diagnostic.message
    assert diagnostic.to_json()["line"] == line


def test_what_is_written_reads_back_with_every_kind_of_ending(read):
    rewards = np.random.default_rng(0).normal(size=3) * [1e-20, 1, 1e20]
    sample = traces_of(
        [
            [("café b", rewards[0]), ([], 1.234, True)],
            [({"b": True, "c": False}, rewards[1], True, True)],
            [({"b"}, rewards[2], False, True)],
        ]
    ).sample
    assert sample.ends.tolist() == [End.MACHINE, End.WORLD, End.NONE]
    assert read(traces_csv(sample)) == episodes_of(sample)


@pytest.mark.parametrize(
    ("episodes", "message"),
    [
        ([], "no steps"),
        ([[("a", 0), ("a",)]], "episode 1, step 2: a step is"),
        ([[("a", 0)], [("a", float("nan"))]], "episode 2, step 1: the reward is nan"),
        ([[("a", 0, True), ("a", 0)]], "goes on after its end"),
        ([("a", 0)], "a step is"),
    ],
)
def test_faulty_lists_get_their_cause_and_place(episodes, message):
    with pytest.raises(RmlangError, match=message):
        traces_of(episodes)


def test_a_note_may_span_lines_but_an_open_quote_is_refused(read):
    noted = CLEAN.replace("done", "done,note").replace("1,a,0,0", '1,a,0,0,"first\ntry"')
    assert read(noted) == EPISODES
    with pytest.raises(RmlangError, match="left open"):
        read(noted.replace('try"', "try"))


def test_two_files_of_one_episode_each_are_not_read_as_one_episode(read):
    with pytest.raises(RmlangError, match="second header"):
        read("episode,labels,reward\n1,a,0\n" * 2)


@pytest.mark.parametrize(
    "name", ["terminal", "dones", "is_done", "Is Terminal?", "isDone", "terminations", "game_over"]
)
def test_the_end_column_has_many_names(read, name):
    assert read(CLEAN.replace("done", name)) == EPISODES


@pytest.mark.parametrize(
    ("names", "marks"),
    [
        ("terminated,truncated", ["1,0", "0,1", "1,1"]),
        ("terminals,timeouts", ["1,0", "0,1", "1,1"]),
        ("dones,TimeLimit.truncated", ["1,", "0,True", "1,True"]),
        ("done,terminated,is_truncated", ["1,1,0", "1,0,1", "1,1,1"]),
        ("done,end,time_limit,timed_out", ["1,9:30,200,0", "0,9:31,200,1", "1,9:32,200,1"]),
    ],
)
def test_time_outs_have_many_names(read, names, marks):
    rows = [f"{number},a,0,{mark}" for number, mark in enumerate(marks)]
    episodes = read("\n".join([f"episode,labels,reward,{names}", *rows]))
    assert [end for _, end in episodes] == [End.MACHINE, End.NONE, End.WORLD]


def test_a_vague_name_is_no_end_column_if_it_marks_other_rows(read):
    ((_, end),) = read("episode,labels,reward,final\n1,a,0,1\n1,a,0,1\n")
    assert end == End.NONE


def test_done_without_terminal_is_a_time_out(read):
    episodes = read("episode,labels,reward,done,terminal\n1,a,0,1,1\n2,a,0,1,0\n")
    assert [end for _, end in episodes] == [End.MACHINE, End.NONE]


@pytest.mark.parametrize(
    ("text", "warns"),
    [
        (CLEAN.replace("done", "success"), True),
        ("episode,labels,reward,mask\n1,a,0,1\n1,a,0,1\n1,b,1,0\n", True),
        ("episode,labels,reward,action\n1,a,0,1\n1,a,0,0\n1,b,1,1\n", False),
        (CLEAN, False),
    ],
)
def test_an_end_column_of_an_unknown_name_is_pointed_out(tmp_path, text, warns):
    (tmp_path / "traces.csv").write_text(text)
    assert bool(read_traces(tmp_path / "traces.csv").warnings) == warns


def test_no_cut_of_a_written_file_reads_as_other_steps(read):
    episodes = [[({"a", "pick up"}, 12.5), ((), -1, True)], [({"a,b"}, 0.25, True, True)]]
    sample = traces_of(episodes).sample
    text = traces_csv(sample)
    whole = [*steps for steps, _ in episodes_of(sample)]
    for length in range(text.index("\n2,") + 1, len(text)):
        if text[length] == "\n" or text[length - 1] == "\n":
            steps = [*steps for steps, _ in read(text[:length])]
            assert steps == whole[: len(steps)]
        else:
            with pytest.raises(RmlangError):
                read(text[:length])


def test_any_label_reads_back_and_none_is_a_formula(read):
    names = ["pick up", "a,b", "=1+1", "+1", "-x", "@home", "0", " a", "a;b", "é'", "key", "a|b"]
    random = np.random.default_rng(0)
    letters = [{name} for name in names] + [set(random.choice(names, 3)) for _ in range(40)]
    sample = traces_of([[(letter, 0) for letter in letters]]).sample
    text = traces_csv(sample)
    ((steps, _),) = read(text)
    assert [letter for letter, _ in steps] == letters
    assert not any(row[1].startswith(tuple("=+-@ ")) for row in csv.reader(io.StringIO(text)))


@pytest.mark.parametrize("name", ['say "hi"', "two\nlines", ""])
def test_a_label_that_no_spec_could_write_is_refused(name):
    with pytest.raises(RmlangError, match="cannot name a label"):
        traces_of([[({name}, 0)]])
