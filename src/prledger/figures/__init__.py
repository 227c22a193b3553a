"""What each figure shows, described as data, and how it is drawn."""
