"""PostgreSQL: the schema's models, and what reads and writes them."""
