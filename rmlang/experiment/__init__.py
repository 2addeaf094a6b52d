"""Joins the learner to the judge, over seeds, sweeps and workers."""
