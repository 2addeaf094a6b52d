"""An experiment's results as tables, curves and a report."""
