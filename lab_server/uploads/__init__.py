"""Users' own algorithms, from an archive to a checked catalogue entry."""
