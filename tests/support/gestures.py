"""What a pointer does to a widget."""

from matplotlib.backend_bases import MouseEvent


def drag(view, *points):
    names = ["button_press", *["motion_notify"] * (len(points) - 1), "button_release"]
    for name, point in zip(names, [*points, points[-1]], strict=True):
        MouseEvent(f"{name}_event", view.live.canvas, *view.axes.transData.transform(point), button=1)._process()
