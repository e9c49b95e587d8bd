"""Reading current traces as other tools write them."""
