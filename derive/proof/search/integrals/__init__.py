"""The search for a certificate of an integral's value."""
