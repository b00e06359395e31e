"""Which code of one version is which of the other, through moves, renames and reformatting."""
