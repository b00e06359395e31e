"""What each call asked, learnt and changed, and what the user asked for: the facts that rules share."""
