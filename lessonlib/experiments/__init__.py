"""A laboratory for comparing FFN variants: tasks, sweeps, intervals, costs and decisions."""
