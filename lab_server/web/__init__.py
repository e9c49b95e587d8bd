"""The lab's own pages: rendered on the server, from the API's own functions."""
