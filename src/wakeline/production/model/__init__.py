"""What monitoring reads: events, and the traces that they form."""
