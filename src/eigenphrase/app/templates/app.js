// What both tabs share: calls to the server, progress, errors, and filling the page with the server's HTML.

const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
const token = new URLSearchParams(location.search).get("token");
const address = (path, query = {}) => `${path}?${new URLSearchParams({ ...query, token })}`;

// Each tab has `refresh()`, `act(action, arguments, form)` and `picture(number, size)`.
const tabs = {};

// What is on show lives in the address, so that a reload and the Back button keep it.
const place = {
  get: (name) => new URLSearchParams(location.search).get(name),
  set(values, how = "pushState") {
    const query = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(values)) value ? query.set(name, value) : query.delete(name);
    history[how](null, "", `?${query}`);
    place.shown = location.search;
  },
  shown: null,
};
const currentTab = () => (document.getElementById(place.get("tab"))?.matches("main") ? place.get("tab") : $("nav").dataset.first);

class Refusal extends Error {}

let waiting = 0;
let poll;

async function call(tab, action, values = {}) {
  if (!waiting++) poll = setInterval(showProgress, 400);
  try {
    const response = await fetch(address(`${tab}/${action}`), { method: "POST", body: JSON.stringify(values) }).catch(() => {
      throw new Refusal("The app has stopped. Run eigenphrase open again: what you did before this is kept.");
    });
    if (!response.ok) throw new Refusal(await response.text());
    const name = response.headers.get("content-disposition")?.match(/"(.*)"/)[1];
    return name ? download(name, await response.blob()) : await response.json();
  } finally {
    if (!--waiting) {
      clearInterval(poll);
      showMessage("#progress", null);
    }
  }
}

const cancel = () => fetch(address("cancel"), { method: "POST" });

function download(name, blob) {
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(blob) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

async function showProgress() {
  const job = await fetch(address("progress")).then((response) => response.json()).catch(() => null);
  if (!job || !waiting) return;
  const steps = job.total ? ` ${job.done.toLocaleString()} of ${job.total.toLocaleString()}` : "…";
  job.total ? ($("progress").value = job.done / job.total) : $("progress").removeAttribute("value");
  showMessage("#progress", job.task + steps);
}

function showMessage(selector, text) {
  const messages = $("#messages");
  $(selector).hidden = !text;
  $(`${selector} span`).textContent = text;
  // Behind an open dialog, the buttons could not be pressed.
  const host = document.activeElement?.closest("dialog[open]") ?? $("dialog[open]") ?? document.body;
  if (messages.parentElement !== host) host.append(messages);
  messages.togglePopover(!$("#progress").hidden || !$("#error").hidden);
}

// Runs something that the user asked for. If the server refuses, its sentence is shown.
async function attempt(work) {
  const tab = currentTab();
  showMessage("#error", null);
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (tab !== currentTab()) return;
    $("#retry").onclick = () => attempt(work);
    showMessage("#error", error.message);
  }
}

// Returns a function that starts a turn. A turn's check throws away answers that a later turn has outdated.
function turns() {
  let latest = 0;
  return () => {
    const turn = ++latest;
    return () => turn === latest;
  };
}

// Puts the server's HTML into the elements that have these ids. Jinja has escaped the user's text in it.
// The focus, open sections and half-typed fields outlive the change.
function fill(parts) {
  const stops = "button:enabled, input:not([type=hidden]), select, summary";
  for (const [id, html] of Object.entries(parts)) {
    const part = document.getElementById(id);
    const focused = part.contains(document.activeElement) ? document.activeElement : null;
    const stop = $$(stops, part).indexOf(focused);
    const before = $$("details[id], input[id], select[id]", part);
    part.innerHTML = html;
    part.ariaBusy = false;
    for (const old of before) {
      const fresh = document.getElementById(old.id);
      if (fresh?.matches("details")) fresh.open = old.open;
      else if (fresh && old.value !== old.defaultValue) fresh.value = old.value;
      else if (fresh && old.checked !== old.defaultChecked) fresh.checked = old.checked;
    }
    for (const photo of $$("[data-picture]", part)) paint(photo);
    if (!focused) continue;
    const now = $$(stops, part);
    const next = document.getElementById(focused.id) ?? now[Math.min(stop, now.length - 1)];
    (next ?? $(".close", part.closest("dialog") ?? part) ?? Object.assign(part, { tabIndex: -1 })).focus({ preventScroll: true });
  }
}

const numberOf = (photo) => Number(photo.dataset.picture.slice(1));

function paint(photo) {
  const size = photo.matches(".picture, .large *") ? "large" : "small";
  photo.style.backgroundImage = `url("${tabs[photo.closest("main").id].picture(numberOf(photo), size)}")`;
}

function showTab() {
  const name = currentTab();
  place.shown = location.search;
  for (const main of $$("main")) main.hidden = main.id !== name;
  for (const button of $$("[data-tab]")) button.ariaCurrent = button.dataset.tab === name ? "page" : null;
  attempt(() => tabs[name].refresh());
}

function perform(element, form) {
  if (element.dataset.confirm && !confirm(element.dataset.confirm)) return;
  const typed = element === form ? Object.fromEntries(new FormData(form)) : {};
  const values = { ...typed, ...JSON.parse(element.dataset.with) };
  const tab = tabs[element.closest("main").id];
  element.closest(".menu")?.removeAttribute("open");
  attempt(() => tab.act(element.dataset.do, values, form));
}

document.addEventListener("click", ({ target, detail }) => {
  for (const menu of $$(".menu[open]")) if (!menu.contains(target)) menu.open = false;
  const button = target.closest("button");
  // The first click of a double click may already have moved another button under the pointer.
  if (button?.dataset.do && detail < 2) perform(button, button.form);
  if (button?.dataset.tab) {
    // Explore may be encoding thousands of photos, which Teach does not need.
    const left = currentTab() === "explore" && button.dataset.tab !== "explore" && waiting ? cancel() : Promise.resolve();
    place.set({ tab: button.dataset.tab });
    left.finally(showTab);
  }
});
document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.dataset.do) perform(event.target, event.target);
});
$("#cancel").addEventListener("click", cancel);
$("#dismiss").addEventListener("click", () => showMessage("#error", null));
addEventListener("popstate", () => place.shown !== location.search && showTab());
addEventListener("DOMContentLoaded", showTab);
