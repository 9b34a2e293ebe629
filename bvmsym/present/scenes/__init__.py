"""Pictures as plain records. `printers/svg.py` draws them live, and `figures/scenes.py` for print."""
