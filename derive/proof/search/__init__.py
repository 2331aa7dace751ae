"""Untrusted search. It suggests certificates and rewritings, and the kernel checks them."""
