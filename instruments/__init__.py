"""All that touches a bench. It knows nothing of the database or of HTTP."""
