// A grid of any number of photos, of which only those on or near the screen are in the page.

// `makeTile` gets one item of a page, and returns an element that holds a `.photo` button.
function startGrid(grid, makeTile) {
  let [count, pageSize, columns, pitch, current] = [0, 1, 1, 1, 0];
  let pages = new Map();
  let fetchPage;
  const tiles = new Map();

  async function item(index) {
    const [page, known] = [Math.floor(index / pageSize), pages];
    if (!known.has(page)) known.set(page, fetchPage(page).catch(() => known.delete(page) && []));
    return (await known.get(page))[index % pageSize];
  }

  async function draw() {
    if (!grid.clientWidth) return;
    const gap = parseFloat(getComputedStyle(grid).getPropertyValue("--gap"));
    columns = Math.max(3, Math.round(grid.clientWidth / 150));
    pitch = (grid.clientWidth + gap) / columns;
    grid.style.height = `${Math.ceil(count / columns) * pitch}px`;
    const top = -grid.getBoundingClientRect().top;
    const first = columns * Math.max(0, Math.floor(top / pitch) - 1);
    const end = Math.min(count, columns * Math.max(1, Math.ceil((top + innerHeight) / pitch) + 1));
    // The current tile stays, since it is the grid's one tab stop and may have the focus.
    const wanted = new Set([...Array.from({ length: end - first }, (_, n) => first + n), ...(count ? [current] : [])]);
    const isLatest = startTurn();
    const items = await Promise.all([...wanted].map(async (index) => [index, await item(index)]));
    if (!isLatest()) return;
    for (const [index, tile] of tiles) if (!wanted.has(index) && tiles.delete(index)) tile.remove();
    for (const [index, one] of items.filter(([, one]) => one)) {
      if (!tiles.has(index)) {
        tiles.set(index, grid.appendChild(makeTile(one)));
        paint($(".photo", tiles.get(index)));
      }
      const tile = tiles.get(index);
      tile.dataset.index = index;
      $(".photo", tile).tabIndex = index === current ? 0 : -1;
      tile.style.cssText = `width: ${pitch - gap}px; left: ${(index % columns) * pitch}px; top: ${Math.floor(index / columns) * pitch}px`;
    }
  }
  const startTurn = turns();

  async function focus(index) {
    current = Math.min(Math.max(index, 0), count - 1);
    await item(current);
    while (count && !tiles.has(current) && (await item(current))) await draw();
    $(".photo", tiles.get(current) ?? grid)?.focus();
    draw();
  }

  grid.addEventListener("focusin", ({ target }) => {
    if (target === grid) focus(current);
    else current = Number(target.closest(".tile").dataset.index);
  });
  grid.addEventListener("keydown", (event) => {
    const screen = columns * Math.floor(innerHeight / pitch);
    const by = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns, PageUp: -screen, PageDown: screen, Home: -count, End: count }[event.key];
    if (!by || event.altKey) return;
    event.preventDefault();
    focus(current + by);
  });
  addEventListener("scroll", draw, { passive: true });
  addEventListener("resize", draw);

  return {
    item,
    focus,
    count: () => count,
    show(total, size, firstPage, fetcher) {
      [count, pageSize, current, fetchPage] = [total, size, 0, fetcher];
      pages = new Map([[0, firstPage]]);
      tiles.clear();
      grid.replaceChildren();
      return draw();
    },
  };
}
