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
