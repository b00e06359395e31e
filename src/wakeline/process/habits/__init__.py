"""What recurs across the runs of a project, what it costs, and the line that mends it."""
