"""The search for telescoping certificates and closed forms of sums."""
