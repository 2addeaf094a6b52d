"""AALpy's state merging (RPNI for Mealy machines) as an inference method. It needs `aalpy`.

rmlang run state_merging.rm --plugin state_merging.py
rmlang infer deliveries.csv --method rpni --plugin state_merging.py
"""

import warnings

from aalpy.learning_algs import run_GSM

import rmlang


@rmlang.inference("rpni")
def rpni(episodes):
    # A step's input is its labels. Its output is its reward, and whether it ends the episode,
    # which a step that is both done and truncated does not tell.
    traces = [
        [
            (tuple(sorted(labels)), (reward, done))
            for labels, reward, done, truncated in episode
            if not (done and truncated)
        ]
        for episode in episodes
    ]
    with warnings.catch_warnings(action="ignore"):  # Some transitions are not in the episodes.
        mealy = run_GSM(traces, output_behavior="mealy", data_format="io_traces")

    transitions = {}
    for state in mealy.states:
        for labels, target in state.transitions.items():
            reward, done = state.output_fun[labels]
            transitions[state.state_id, labels] = "done" if done else target.state_id, reward
    return rmlang.RewardMachine.from_transitions(
        transitions, start=mealy.initial_state.state_id, final=["done"]
    )
