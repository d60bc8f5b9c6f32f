"""The audit log: from a decision's durable outbox to a hash chain in the database."""
