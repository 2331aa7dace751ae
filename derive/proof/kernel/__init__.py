"""The code that "proved" trusts. It never imports `derive.proof.search`."""
