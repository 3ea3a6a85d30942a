"""Cloud credentials and adapters. SDK objects stop here."""
