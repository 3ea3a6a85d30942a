"""Stand-ins and real local services, for the demo and the tests alike."""
