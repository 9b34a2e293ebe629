"""From exact data to a point that fits them best."""
