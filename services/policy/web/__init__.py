"""The ways in for AuthZEN clients and for proxies."""
