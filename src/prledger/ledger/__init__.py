"""Give every statistic an id, a meaning and one display string."""
