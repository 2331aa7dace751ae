"""The first tier: doubles with a running error bound."""
