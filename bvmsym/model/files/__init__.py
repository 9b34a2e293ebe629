"""Users' files: problems in TOML, and the matrices that they name."""
