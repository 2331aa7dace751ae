"""The search for certificates of matrix identities."""
