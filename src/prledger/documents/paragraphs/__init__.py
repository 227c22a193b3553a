"""The parts of the methods text.

Each `describe_` function returns sentences that end in a space, or nothing if none applies.
"""
