"""The way of an entry: `states`, then admit, build, check, moderate, run, score and reevaluate."""
