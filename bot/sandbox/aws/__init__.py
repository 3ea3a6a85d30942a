"""An AWS stand-in: moto, and what it lacks."""
