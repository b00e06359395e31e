"""What needs two lenses: a finding to the call that wrote it, a run to events, a trace to its scorecard."""
