"""`make bench`: what the collection costs in outage, latency and time. Each figure is set against a bare run."""
