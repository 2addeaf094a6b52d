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
Q_VALUES = 128_000_000
TRANSLATION_SECONDS = 4
"""Processor time for Spot, on one part of an LTL formula."""
SUBSET_LABELS = 8
"""Where the alphabet is unknown, a formula with more labels is tabulated over single labels."""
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
