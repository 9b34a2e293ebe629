"""Plain functions that return matplotlib Figures. They use no pyplot, and change no global setting."""
