// The browser's half of every widget. It owns the pointer, reports what the user does, and shows each frame whole.
// One request is in flight at a time, and of the moves that wait only the latest is kept.
const KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const KEY_STEP = 0.04; // of the view
const SNAP = 0.03;
const PLAY_DELAY = 120; // milliseconds

const numbers = (text) => text.split(" ").map(Number);
const clamp = (value) => Math.min(Math.max(value, 0), 1);

/** Between a picture's coordinates and the screen, as the picture stands now. */
function mapping(svg) {
  const [x0, x1, y0, y1] = numbers(svg.dataset.view);
  const [left, top, width, height] = numbers(svg.dataset.box);
  const inverse = svg.getScreenCTM().inverse();
  return {
    span: [x1 - x0, y1 - y0],
    under(event) {
      const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(inverse);
      return [x0 + ((x - left) / width) * (x1 - x0), y1 - ((y - top) / height) * (y1 - y0)];
    },
    drawn: ([x, y]) => [left + width * clamp((x - x0) / (x1 - x0)), top + height * clamp((y1 - y) / (y1 - y0))],
  };
}

function render({ model, el }) {
  const root = el.appendChild(document.createElement("div"));
  root.className = `bvm bvm-live bvm-${model.get("_tag")}`;
  root.dataset.lmSuppressShortcuts = "true";
  const shown = new Map();
  const typing = new WeakSet();
  let waiting = [];
  let flight = null;
  let held = null; // the point that was last moved, until the kernel has caught up with it
  let loop = null;
  let playing = null;
  let sliding = null;

  const picture = (name) => root.querySelector(`svg[data-picture="${name}"]`);
  const handle = (own) => picture(own.picture)?.querySelector(`[data-handle="${own.handle}"]`);

  function ask(name, value, replaces = false) {
    if (replaces && waiting.at(-1)?.name === name && !waiting.at(-1).value.done) waiting.pop();
    waiting.push({ name, value });
    send();
  }

  function send() {
    if (flight || !waiting.length) return;
    flight = `${Math.random()}`;
    root.ariaBusy = "true";
    model.send({ token: flight, events: waiting });
    waiting = [];
  }

  function show() {
    const { token, regions, values } = model.get("frame");
    const focused = document.activeElement;
    const owner = root.contains(focused) && focused.closest("svg")?.dataset.picture;
    const refocus = root.contains(focused) && focused.name;
    regions.forEach((html, k) => {
      const region = root.children[k] ?? root.appendChild(document.createElement("div"));
      if (shown.get(region) !== html) region.innerHTML = html;
      shown.set(region, html);
    });
    if (token === flight) flight = null;
    for (const input of root.querySelectorAll("input, select")) {
      const isNewer = typing.has(input) || input === sliding || waiting.some(({ name }) => name === input.name);
      if (!isNewer) input[input.type === "checkbox" ? "checked" : "value"] = values[input.name] ?? "";
    }
    for (const output of root.querySelectorAll("output")) output.value = values[`${output.name}:text`];
    for (const point of root.querySelectorAll("[data-handle]")) point.setAttribute("tabindex", "0");
    if (!focused.isConnected) {
      const same = owner ? handle({ picture: owner, handle: focused.dataset.handle }) : root.querySelector(`[name="${refocus}"]`);
      same?.focus({ preventScroll: true });
    }
    send();
    if (held?.done && !flight) held = null;
    if (held) place();
    root.ariaBusy = `${Boolean(flight)}`;
  }

  function place() {
    const point = handle(held);
    point?.setAttribute("transform", `translate(${mapping(picture(held.picture)).drawn(held.at).join(" ")})`);
    shown.delete([...root.children].find((region) => region.contains(point)));
  }

  function move(at, done) {
    Object.assign(held, { at, done, moved: true });
    place();
    ask("move", { picture: held.picture, handle: held.handle, at, reach: SNAP * Math.abs(held.map.span[0]), done }, true);
  }

  function press(event) {
    if (event.target.type === "range") sliding = event.target;
    const svg = event.target.closest("svg[data-picture]");
    if (!svg || event.button) return;
    const point = event.target.closest("[data-handle]");
    const map = mapping(svg);
    const name = point?.dataset.handle ?? svg.dataset.moves;
    if ("loop" in svg.dataset) {
      loop = { map, points: [map.under(event)], line: svg.appendChild(document.createElementNS(svg.namespaceURI, "polyline")) };
      loop.line.classList.add("bvm-loop");
    } else if (name) {
      const offset = point ? numbers(point.dataset.at).map((value, k) => value - map.under(event)[k]) : [0, 0];
      held = { picture: svg.dataset.picture, handle: name, map, offset, at: point ? numbers(point.dataset.at) : [0, 0] };
      if (!point) move(map.under(event), false);
      handle(held)?.focus({ preventScroll: true });
    } else return;
    root.setPointerCapture(event.pointerId);
    event.preventDefault();
  }

  function follow(event) {
    if (loop) {
      loop.points.push(loop.map.under(event));
      loop.line.setAttribute("points", loop.points.map(loop.map.drawn).join(" "));
    } else if (held && !held.done) {
      move(held.map.under(event).map((value, k) => value + held.offset[k]), false);
    }
  }

  function release() {
    if (loop) {
      ask("loop", loop.points);
      loop.line.remove();
      loop = null;
    } else if (held?.moved && !held.done) move(held.at, true);
    else if (!held?.done) held = null;
  }

  function key(event) {
    event.stopPropagation(); // or the notebook would take it for a command
    const point = event.target.closest("[data-handle]");
    if (!point || !KEYS[event.key]) return;
    event.preventDefault();
    const svg = point.closest("svg[data-picture]");
    const map = mapping(svg);
    const start = held?.handle === point.dataset.handle ? held.at : numbers(point.dataset.at);
    const step = map.span.map((span) => ("loop" in svg.dataset ? Math.sign(span) : span * KEY_STEP));
    held = { picture: svg.dataset.picture, handle: point.dataset.handle, map };
    move(start.map((value, k) => value + KEYS[event.key][k] * step[k] * (event.shiftKey ? 4 : 1)), true);
  }

  function stop() {
    clearInterval(playing);
    playing = null;
    root.querySelector("[data-play]")?.removeAttribute("aria-pressed");
  }

  function play(button) {
    if (playing) return stop();
    const slider = () => root.querySelector(`[name="${button.dataset.play}"]`);
    const isOver = () => slider().valueAsNumber <= Number(slider().min);
    if (isOver()) ask(slider().name, slider().max);
    button.ariaPressed = "true";
    playing = setInterval(() => {
      if (flight) return;
      if (isOver()) return stop();
      slider().stepDown();
      ask(slider().name, slider().value);
    }, PLAY_DELAY);
  }

  const unslide = () => (sliding = null);
  const listeners = {
    pointerdown: press,
    pointermove: follow,
    pointerup: release,
    pointercancel: release,
    lostpointercapture: release,
    keydown: key,
    input({ target }) {
      if (target.type === "text") typing.add(target);
      else ask(target.name, target.type === "checkbox" ? target.checked : target.value, true);
    },
    change({ target }) {
      if (typing.delete(target)) ask(target.name, target.value);
    },
    focusout: ({ target }) => typing.delete(target),
    click({ target }) {
      const button = target.closest("button");
      if (button?.dataset.play) play(button);
      else if (button) ask(button.name, button.value);
    },
  };
  for (const [type, listener] of Object.entries(listeners)) root.addEventListener(type, listener);
  addEventListener("pointerup", unslide, true);
  model.on("change:frame", show);
  show();
  return () => {
    stop();
    removeEventListener("pointerup", unslide, true);
    model.off("change:frame", show);
  };
}

export default { render };
