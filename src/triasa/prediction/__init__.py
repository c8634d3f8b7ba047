"""Models that predict accessibility from sequence, and their features."""
