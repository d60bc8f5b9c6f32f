"""A session's life: tickets, tokens, trust, step-ups and revocation."""
