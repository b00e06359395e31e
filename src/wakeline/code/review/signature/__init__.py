"""The coupling signature: four values that say how far a change reaches."""
