"""The document model, and how mathematics is written in it."""
