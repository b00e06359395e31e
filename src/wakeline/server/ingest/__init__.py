"""Taking traffic in: reading, identifying, redacting and durably storing records."""
