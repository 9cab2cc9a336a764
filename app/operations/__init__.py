"""The state of the queue and the workers, for organizers and for Prometheus."""
