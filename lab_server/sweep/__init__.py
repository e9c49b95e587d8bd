"""From a job's request to the points that it asks for."""
