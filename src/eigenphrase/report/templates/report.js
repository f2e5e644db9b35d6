const scoresOf = (photo) => photo.dataset.scores.split(" ").map(Number);
const signed = (score) => (score <= -0.05 ? "−" : score >= 0.05 ? "+" : "") + Math.abs(score).toFixed(1);

function inspect(inspector, photo) {
  const name = photo.getAttribute("aria-label");
  const picture = inspector.querySelector(".picture");
  picture.className = `picture ${photo.dataset.picture}`;
  picture.setAttribute("aria-label", name);
  inspector.querySelector(".name").textContent = name;
  inspector.querySelector(".caption").textContent = photo.dataset.caption;
  const radar = inspector.querySelector(".radar");
  if (radar) moveRadar(radar, scoresOf(photo));
}

// radar.py draws the plot once for the page. This moves each of its points to another photo's score.
function moveRadar(radar, scores) {
  const rims = radar.querySelectorAll(".web line");
  const spokes = [...radar.querySelectorAll(".spoke")];
  const tips = spokes.map((spoke, i) => {
    const reach = Math.min(Math.abs(scores[i]) / radar.dataset.rings, 1);
    const [x, y] = ["x2", "y2"].map((name) => reach * rims[i].getAttribute(name));
    const [line, dot] = spoke.children;
    line.setAttribute("x2", x);
    line.setAttribute("y2", y);
    dot.setAttribute("cx", x);
    dot.setAttribute("cy", y);
    spoke.setAttribute("class", `spoke ${scores[i] < 0 ? "negative" : "positive"}`);
    spoke.querySelector(".score").textContent = signed(scores[i]);
    return `${x},${y}`;
  });
  radar.querySelector("polygon").setAttribute("points", tips.join(" "));
  const spoken = spokes.map((spoke, i) => `${spoke.querySelector("title").textContent} ${signed(scores[i])}`);
  radar.setAttribute("aria-label", spoken.join(", "));
}

// Returns the function that opens a photo. The arrows then go round the photos of its own group.
function startViewer(dialog) {
  const open = startDialog(dialog);
  let group, current;
  const show = (photo) => inspect(dialog, (current = photo));
  const step = (by) => show(group.at((group.indexOf(current) + by) % group.length));
  const view = (photo) => {
    const whole = photo.closest(".folded") ?? photo.closest(".gallery");
    group = whole ? [...whole.querySelectorAll("button")] : [photo];
    for (const arrow of dialog.querySelectorAll("[data-step]")) arrow.hidden = group.length < 2;
    show(photo);
    open();
  };
  for (const photo of document.querySelectorAll(".gallery button")) {
    photo.title = photo.getAttribute("aria-label");
    photo.addEventListener("click", () => view(photo));
  }
  dialog.addEventListener("click", ({ target }) => target.dataset.step && step(Number(target.dataset.step)));
  dialog.addEventListener("keydown", ({ key, altKey }) => {
    if (!altKey && (key === "ArrowLeft" || key === "ArrowRight")) step(key === "ArrowLeft" ? -1 : 1);
  });
  dialog.addEventListener("close", () => {
    current.closest("details")?.setAttribute("open", "");
    current.focus();
  });
  return view;
}

function startScatter(explorer, view) {
  explorer.hidden = false;
  const plot = explorer.querySelector(".plot");
  const field = plot.querySelector(".field");
  const menus = [...explorer.querySelectorAll("select")];
  const dotsOnly = explorer.querySelector("input");
  const photos = [...field.querySelectorAll("button")];
  const points = photos.map((photo, place) => ({ photo, place, scores: scoresOf(photo) }));
  let chosen;

  // Labels a menu's axis, and returns the map from its scores to the range 0 to 1.
  function drawAxis(menu) {
    const scores = points.map((point) => point.scores[menu.selectedIndex]);
    const [low, high] = [Math.min(-1, ...scores), Math.max(1, ...scores)];
    const scale = (score) => (score - low) / (high - low);
    const step = Math.ceil((high - low) / 9);
    const ticks = field.querySelector(`.ticks.${menu.id}`);
    ticks.replaceChildren();
    for (let score = step * Math.ceil(low / step); score <= high; score += step) {
      const tick = ticks.appendChild(document.createElement("span"));
      tick.className = "tick";
      tick.textContent = signed(score).slice(0, -2);
      tick.style.setProperty("--at", `${100 * scale(score)}%`);
    }
    plot.querySelector(`.label.${menu.id}`).textContent = `${menu.selectedOptions[0].text} →`;
    return scale;
  }

  function arrange() {
    const [across, up] = menus.map((menu) => menu.selectedIndex);
    const [toX, toY] = menus.map(drawAxis);
    const { width, height } = field.getBoundingClientRect();
    const tile = parseFloat(getComputedStyle(plot).getPropertyValue("--tile"));
    const room = tile * (points.length > 150 ? 1.05 : 0.55); // a few photos may overlap
    const remoteness = ({ scores }) => Math.hypot(scores[across], scores[up]);
    const pictured = [];
    // Photos are placed from the outermost inwards, and one that would cover another is drawn as a dot.
    for (const point of [...points].sort((a, b) => remoteness(b) - remoteness(a))) {
      const [left, top] = [toX(point.scores[across]), 1 - toY(point.scores[up])];
      [point.x, point.y] = [left * width, top * height];
      const fits = pictured.every(({ x, y }) => Math.abs(x - point.x) > room || Math.abs(y - point.y) > room);
      if (fits) pictured.push(point);
      point.photo.classList.toggle("dot", !fits || dotsOnly.checked);
      Object.assign(point.photo.style, { left: `${100 * left}%`, top: `${100 * top}%` });
    }
    return pictured;
  }

  function choose(point) {
    for (const one of [chosen, point]) {
      if (!one) continue;
      one.photo.tabIndex = one === point ? 0 : -1;
      one.photo.setAttribute("aria-current", one === point);
    }
    chosen = point;
    inspect(explorer.querySelector(".inspector"), point.photo);
  }

  function moveTo(cost) {
    const best = points.reduce((best, point) => (cost(point) < cost(best) ? point : best), chosen);
    choose(best);
    best.photo.focus({ preventScroll: true });
    best.photo.scrollIntoView({ block: "nearest" });
  }

  plot.addEventListener("click", ({ target, clientX, clientY }) => {
    const { left, top } = field.getBoundingClientRect();
    moveTo(({ photo, x, y }) => (photo === target ? -1 : Math.hypot(left + x - clientX, top + y - clientY)));
    // A narrow screen has no room for the radar plot beside the scatter.
    if (!explorer.querySelector(".radar").getClientRects().length) view(chosen.photo);
  });
  plot.addEventListener("keydown", (event) => {
    const direction = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!direction) return;
    event.preventDefault();
    moveTo(({ x, y, place }) => {
      const nudge = 1e-6 * (place - chosen.place); // so that duplicates can be reached too
      const [dx, dy] = [x - chosen.x + nudge, y - chosen.y + nudge];
      const ahead = dx * direction[0] + dy * direction[1];
      return ahead > 0 ? ahead + 2 * Math.abs(dx * direction[1] + dy * direction[0]) : Infinity;
    });
  });
  explorer.addEventListener("change", arrange);
  for (const photo of photos) photo.tabIndex = -1;
  choose(arrange()[0]);
  new ResizeObserver(arrange).observe(field);
}

const view = startViewer(document.querySelector("dialog"));
for (const explorer of document.querySelectorAll(".explorer")) startScatter(explorer, view);
