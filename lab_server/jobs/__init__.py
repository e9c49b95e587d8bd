"""The kinds of job: how each is planned at submission, and done at a bench."""
