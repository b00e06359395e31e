"""The typed results of `monitor` and `probe`, their gates, and the scores that they report."""
