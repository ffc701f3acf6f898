"""Rules for clauses. Each maps the state before it to the state after it."""
