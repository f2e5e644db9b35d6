// The Explore tab. The server works out every selection; this keeps the list of filters and shows the answers.

function startExplore(main) {
  const ask = (action, values) => call("explore", action, values);
  const [startFiltering, startSelecting, startViewing] = [turns(), turns(), turns()];
  const dialogs = Object.fromEntries($$("dialog", main).map((one) => [one.id.split("-")[0], { one, open: startDialog(one) }]));
  const marks = new Map();
  let marking, viewed, review;

  function filters() {
    try {
      return [...JSON.parse(place.get("filters") ?? "[]")];
    } catch {
      return [];
    }
  }

  const grid = startGrid($("#grid"), ([row, name, mark]) => {
    const tile = Object.assign(document.createElement("div"), { className: "tile" });
    const button = (properties) => Object.assign(tile.appendChild(document.createElement("button")), { type: "button", ...properties });
    button({ className: "photo", title: name, ariaLabel: name }).dataset.picture = `p${row}`;
    if (!marks.has(row)) marks.set(row, mark);
    for (const shows of marking ? [true, false] : []) {
      const one = button({ className: "mark", textContent: shows ? "✓" : "✗", title: `${shows ? "Shows" : "Does not show"} ${marking}`, tabIndex: -1, ariaPressed: marks.get(row) === shows });
      Object.assign(one.dataset, { row, mark: shows, key: shows ? "y" : "n" });
    }
    return tile;
  });

  async function refresh() {
    const [isLatest, chosen] = [startSelecting(), filters()];
    $("#description").ariaBusy = true;
    const selection = await ask("select", { filters: chosen });
    if (!isLatest()) return;
    marking = selection.marking;
    marks.clear();
    fill(selection.parts);
    await grid.show(selection.count, selection.page, selection.tiles, (page) => ask("tiles", { filters: chosen, page }));
    const { parts } = await ask("describe", { filters: chosen });
    if (isLatest()) fill(parts);
  }

  // The address changes only once the server has accepted the filters.
  const setFilters = (chosen) =>
    attempt(async () => {
      const isLatest = startFiltering();
      const preview = await ask("preview", { filters: chosen });
      if (!isLatest()) return;
      const open = $$("dialog[open]", main);
      place.set({ filters: chosen.length && JSON.stringify(chosen) }, open.length ? "replaceState" : "pushState");
      viewed = undefined;
      for (const dialog of open) dialog.close();
      scrollTo(0, 0);
      if (preview) {
        marking = null;
        fill(preview.parts);
        await grid.show(preview.tiles.length, preview.tiles.length, preview.tiles);
      }
      await refresh();
    });

  function addFilter(filter) {
    const others = filter.kind === "like" ? [] : filters().filter((one) => one.value !== filter.value || one.column !== filter.column);
    setFilters([...others, filter]);
  }

  // `index` is the photo's place in the grid, if it was opened from there.
  async function view(row, index) {
    const isLatest = startViewing();
    viewed = index;
    const { parts } = await ask("photo", { row, filters: filters() });
    if (!isLatest()) return;
    fill(parts);
    for (const arrow of $$("[data-step]", dialogs.photo.one)) arrow.hidden = index === undefined;
    dialogs.photo.open();
  }

  async function showFinding(kind, at) {
    const found = await ask("review", { kind, place: at });
    review = { kind, place: found.place };
    fill(found.parts);
    dialogs.review.open();
  }

  async function step(dialog, by) {
    if (dialog === dialogs.review.one) return showFinding(review.kind, Math.max(review.place + by, 0));
    const index = viewed + by;
    if (dialog === dialogs.photo.one && index >= 0 && index < grid.count()) await view((await grid.item(index))[0], index);
  }

  async function mark(button) {
    const row = Number(button.dataset.row);
    const shows = button.ariaPressed === "true" ? null : button.dataset.mark === "true";
    $("#sharpen").disabled = !(await ask("mark", { text: marking, row, shows }));
    marks.set(row, shows);
    for (const one of $$(`[data-row="${row}"]`, main)) one.ariaPressed = one.dataset.mark === String(shows);
  }

  async function act(action, values, form) {
    const answer = await ask(action, { filters: filters(), ...values });
    form?.reset();
    if (action === "decide") return showFinding(values.kind, values.place + 1);
    if (action === "compare") {
      fill(answer.parts);
      dialogs.comparison.open();
    } else if (!action.startsWith("export")) await refresh();
  }

  main.addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="#"]');
    if (link) {
      event.preventDefault(); // a new address would close the dialog
      const target = document.getElementById(link.hash.slice(1));
      link.matches(".skip") ? target.focus() : target.scrollIntoView();
    }
    const button = event.target.closest("button");
    const data = button?.dataset ?? {};
    if (data.filter) addFilter(JSON.parse(data.filter));
    else if (data.unfilter) setFilters(filters().toSpliced(Number(data.unfilter), 1));
    else if (data.side) setFilters(filters().with(-1, { ...filters().at(-1), side: data.side }));
    else if (data.mark) attempt(() => mark(button));
    else if (data.review) attempt(() => showFinding(data.review));
    else if (data.step) attempt(() => step(button.closest("dialog"), Number(data.step)));
    else if (data.picture) attempt(() => view(numberOf(button), button.closest(".tile") ? Number(button.parentElement.dataset.index) : undefined));
  });

  main.addEventListener("keydown", (event) => {
    if (event.target.matches("input, select") || event.altKey || event.ctrlKey || event.metaKey) return;
    const dialog = event.target.closest("dialog");
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (dialog && by) return attempt(() => step(dialog, by));
    const scope = dialog ?? event.target.closest(".tile");
    if (scope && !event.repeat) $$("[data-key]", scope).find((one) => one.dataset.key === event.key.toLowerCase())?.click();
  });

  // Loading the text model takes about as long as typing.
  $("#search input").addEventListener("focus", () => ask("expect_text").catch(() => {}), { once: true });

  main.addEventListener("submit", ({ target: form }) => {
    const { value, column, sign } = Object.fromEntries(new FormData(form));
    if (form.id === "condition") addFilter({ kind: "condition", column: JSON.parse(column), value: `${sign} ${value}` });
    if (form.id !== "search") return;
    addFilter({ kind: "text", value: value.trim().toLowerCase().replace(/\s+/g, " ") });
    form.reset();
  });

  dialogs.photo.one.addEventListener("close", () => {
    startViewing(); // a photo that is still on its way must not open the dialog again
    if (viewed !== undefined) grid.focus(viewed);
  });
  tabs.explore = { refresh, act, picture: (row, size) => address(`explore/picture/${row}`, { size }) };
}

if ($("#explore")) startExplore($("#explore"));
