"""One document model, printed as text, Markdown and LaTeX; and drawing on a matplotlib Figure."""
