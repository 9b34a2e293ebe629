"""Widgets for JupyterLab. They only wire the other layers together."""
