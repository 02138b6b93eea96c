"""StableHLO, TOSA and torch: the dialects that models come in."""
