"""From readings to energy. Pure functions on arrays."""
