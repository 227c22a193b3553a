"""Parse saved figures and verify them against their scenes."""
