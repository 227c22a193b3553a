"""Compare a typeset proof with the manuscript that it was made from."""
