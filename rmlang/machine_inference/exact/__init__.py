"""SAT and SMT solving: a table of a given size, or a proof that there is none."""
