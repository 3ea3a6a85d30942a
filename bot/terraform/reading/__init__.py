"""From plan JSON to data with no secret in it. Raw values stop here."""
