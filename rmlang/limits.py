"""Every size that can explode, and where rmlang refuses it. docs/limits.md explains them."""

FILE_BYTES = 16_000_000
FILE_TOKENS = 500_000
"""Words and signs in one spec file. A map counts as one."""
NESTING_DEPTH = 100
IMPORT_DEPTH = 32
WORLD_STATES = 4_000_000
WORLD_OUTCOMES = 64_000_000
ALPHABET_LETTERS = 65_536
AUTOMATON_STATES = 20_000
AUTOMATON_CELLS = 20_000_000
"""States times letters, in one machine or DFA."""
PRODUCT_STATES = 32_000_000
"""World states times machine states."""
POLICY_STATES = 1_000_000
"""Triples of world state, machine state and memory, in scoring a policy that a user wrote."""
Q_VALUES = 128_000_000
TRANSLATION_SECONDS = 4
"""Processor time for Spot, on one part of an LTL formula."""
TRANSLATION_MEMORY = 2_000_000_000
"""Bytes for Spot, likewise."""
TRANSLATION_BYTES = 100_000_000
"""The text of one of Spot's automata, which is some 450,000 tests of a label."""
SUBSET_LABELS = 8
"""Where the alphabet is unknown, an automaton with more labels does not list every set of them."""
SYMBOLIC_LABELS = 400
"""In one decision diagram. Operations on it recurse once or twice for each."""
DIAGRAM_STEPS = 2_000_000
"""Nodes visited to build one automaton out of decision diagrams, or to write its guards."""
WRITTEN_TESTS = 20_000_000
"""Mentions of labels in all the guards of an automaton that is written out."""
CONTINUATION_STEPS = 500_000
"""The search for a way to meet such a formula."""
INFERRED_STATES = 64
"""How large a machine inference looks for, unless `max_states` says otherwise."""
WHOLE_NUMBER = 2**53
"""Below this, arithmetic on whole numbers is exact."""
DISCOUNT = 0.999999
"""Nearer to 1, solving a world takes too long."""
REWARD = 1e100
"""Up to this, no sum of discounted rewards overflows."""
EXPRESSION_SIZE = 50_000
"""Operators and operands in one expression, with each `def` written out."""
ERRORS_SHOWN = 20
NUMBERED_OBSERVATIONS = 100_000
"""In a larger Gymnasium space, states are numbered as training meets them."""
TRACES_BYTES = 256_000_000
RUNS = 100_000
"""Learn blocks times tasks, seeds and sweep points, in one experiment."""
WALK_STEPS = 1_000_000
