// The Teach tab. The server learns and keeps the labels; this draws the zones and moves along the timeline.

function startTeach(main) {
  const ask = (action, values) => call("teach", action, values);
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const [stage, scrubber, startTurn] = [$("#stage"), $("#scrubber"), turns()];
  let seen, isRedrawing;
  let [index, answers] = [0, {}];

  async function refresh() {
    const isLatest = startTurn();
    const opened = await ask("open", { zone: place.get("zone") });
    if (!isLatest()) return;
    if (!opened.zone || opened.zone !== seen?.zone || opened.region !== seen.region) {
      fill({ groups: "", doubtful: "", verdict: "", plot: "" });
      answers = {};
    }
    seen = opened;
    const [width, height] = seen.zones.find((zone) => zone.id === seen.zone)?.box.slice(2) ?? seen.size;
    main.style.setProperty("--shape", clamp(width / height, 0.75, 2));
    stage.style.setProperty("--frame", seen.size[0] / seen.size[1]);
    $(".monitor").hidden = false;
    fill(seen.parts);
    const hadFocus = stage.contains(document.activeElement);
    $("#boxes").replaceChildren(...seen.zones.map(makeBox));
    if (hadFocus) $('.box[aria-pressed="true"]')?.focus();
    showFrame(index);
    if (!seen.zone) return;
    for (const id of ["verdict", "plot", "doubtful"]) document.getElementById(id).ariaBusy = true;
    for (const action of ["groups", "outcome"]) {
      const answer = await ask(action, { zone: seen.zone });
      if (!isLatest()) return;
      fill(answer.parts);
      answers = answer.answers ?? answers;
    }
    showFrame(index);
  }

  async function act(action, values, form) {
    if (form) values.frames = new FormData(form).getAll("frames").map(Number);
    if (values.seconds) values.seconds = Number(values.seconds);
    const recorded = action === "record" ? refresh : () => {}; // a recording that is cut short keeps its frames
    const answer = await ask(action, { zone: seen.zone, ...values }).catch(async (error) => {
      await recorded();
      throw error;
    });
    fill(answer?.parts ?? { saved: "" });
    if (action === "save") return $("#saved").scrollIntoView({ block: "nearest" });
    if (action !== "record") form?.reset();
    if (answer?.zone) place.set({ zone: answer.zone }, "replaceState");
    await refresh();
  }

  function showFrame(wanted) {
    index = clamp(wanted, 0, seen.frames.length - 1);
    const frame = seen.frames[index];
    $("img", stage).src = address(`teach/picture/${frame.number}`, { size: "large" });
    const share = frame.time / (seen.frames.at(-1).time || 1);
    $(".cursor").style.left = `${seen.margin + share * (100 - 2 * seen.margin)}%`;
    Object.assign(scrubber, { ariaValueMax: seen.frames.length - 1, ariaValueNow: index, ariaValueText: frame.when });
    $("#reading strong").textContent = frame.when;
    const said = [answers[frame.number] && `looks ${answers[frame.number]}`, frame.label && `you labelled it ${frame.label}`];
    $("#reading span").textContent = said.filter(Boolean).join(" · ");
    if (!seen.zone) return;
    $("#this-frame [name=frames]").value = frame.number;
    $("#unlabel").hidden = !frame.label;
  }

  function scrub(event) {
    const { left, width } = scrubber.getBoundingClientRect();
    const time = (((100 * (event.clientX - left)) / width - seen.margin) / (100 - 2 * seen.margin)) * seen.frames.at(-1).time;
    const gaps = seen.frames.map((frame) => Math.abs(frame.time - time));
    showFrame(gaps.indexOf(Math.min(...gaps)));
  }
  scrubber.addEventListener("pointerdown", (event) => {
    scrubber.setPointerCapture(event.pointerId);
    scrub(event);
  });
  scrubber.addEventListener("pointermove", (event) => scrubber.hasPointerCapture(event.pointerId) && scrub(event));
  scrubber.addEventListener("keydown", (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1, PageDown: 10, PageUp: -10, Home: -Infinity, End: Infinity }[event.key];
    if (!by || event.altKey) return;
    event.preventDefault();
    showFrame(index + by);
  });

  // A box is [x, y, width, height] in the pixels of the frame.
  function position(element, box) {
    const [left, top, width, height] = box.map((pixels, n) => `${(100 * pixels) / seen.size[n % 2]}%`);
    Object.assign(element.style, { left, top, width, height });
  }

  function makeBox({ id, name, box }) {
    const element = Object.assign(document.createElement("button"), { type: "button", className: "box", ariaPressed: id === seen.zone });
    element.appendChild(document.createElement("span")).textContent = name;
    const moved = [...box];
    position(element, moved);
    element.addEventListener("keydown", (event) => {
      const [axis, sign] = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [1, -1], ArrowDown: [1, 1] }[event.key] ?? [];
      if (!sign || event.altKey) return;
      event.preventDefault();
      const [step, size] = [Math.ceil(seen.size[axis] / 40), seen.size[axis]];
      if (event.shiftKey) moved[axis + 2] = clamp(moved[axis + 2] + sign * step, step, size - moved[axis]);
      else moved[axis] = clamp(moved[axis] + sign * step, 0, size - moved[axis + 2]);
      position(element, moved);
    });
    element.addEventListener("click", () => (String(moved) === String(box) ? chooseZone(id) : attempt(() => act("place", { zone: id, box: moved }))));
    return element;
  }

  function chooseZone(zone) {
    place.set({ zone }, "replaceState");
    attempt(refresh);
  }

  stage.addEventListener("pointerdown", (down) => {
    if (down.button) return;
    const at = ({ clientX, clientY }) => {
      const { left, top, width, height } = stage.getBoundingClientRect();
      return [(clientX - left) / width, (clientY - top) / height].map((share, n) => Math.round(clamp(share, 0, 1) * seen.size[n]));
    };
    const between = (a, b) => [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.abs(a[0] - b[0]), Math.abs(a[1] - b[1])];
    const [start, drag] = [at(down), new AbortController()];
    const element = $("#boxes").appendChild(Object.assign(document.createElement("div"), { className: "box drawing", hidden: true }));
    const on = (type, listener) => stage.addEventListener(type, listener, { signal: drag.signal });
    stage.setPointerCapture(down.pointerId);
    on("pointermove", (move) => {
      element.hidden = false;
      position(element, between(start, at(move)));
    });
    on("lostpointercapture", () => {
      drag.abort();
      element.remove();
    });
    on("pointerup", (up) => {
      const box = between(start, at(up));
      const isClick = Math.min(Math.abs(up.clientX - down.clientX), Math.abs(up.clientY - down.clientY)) < 6;
      if (isClick || !box[2] || !box[3]) return;
      const zone = isRedrawing ? seen.zone : null;
      isRedrawing = stage.classList.toggle("redrawing", false);
      attempt(() => act("place", { zone, box }));
    });
  });

  main.addEventListener("click", ({ target }) => {
    if (target.dataset.zone) chooseZone(target.dataset.zone);
    if (target.id === "redraw") {
      isRedrawing = stage.classList.toggle("redrawing", true);
      target.closest("details").open = false;
    } else if (target.matches("button.photo")) showFrame(seen.frames.findIndex((frame) => frame.number === numberOf(target)));
    if (target.matches("#redraw, button.photo")) stage.scrollIntoView({ block: "nearest" });
  });

  tabs.teach = { refresh, act, picture: (number, size) => address(`teach/picture/${number}`, { size, region: seen.region ?? "" }) };
}

if ($("#teach")) startTeach($("#teach"));
