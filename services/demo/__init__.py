"""The sample app: a small document site built on the public client alone."""

from .accounts import ACCOUNTS, PASSWORD, second_factor
from .app import create_app
from .seeding import POLICY, seed

__all__ = ["ACCOUNTS", "PASSWORD", "POLICY", "create_app", "second_factor", "seed"]
