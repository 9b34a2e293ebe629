"""The working of a small problem, as records. Each checks the identities that it holds."""
