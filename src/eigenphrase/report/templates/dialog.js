// What the dialogs of the reports and of the app have in common.
"use strict";

// Returns the function that opens `dialog`. The browser's Back button then closes it, and stays on the page.
function startDialog(dialog) {
  let depth;
  // The second click of a double click lands on whatever the first one opened, so it is dropped.
  let isFresh = false;
  dialog.addEventListener("click", (event) => {
    if (isFresh && event.detail > 1) return event.stopImmediatePropagation();
    isFresh = false;
    if (event.target === dialog || event.target.matches(".close")) dialog.close();
  });
  dialog.addEventListener("close", () => history.state?.depth === depth && !dialog.open && history.back());
  addEventListener("popstate", () => (history.state?.depth ?? 0) < depth && dialog.close());
  return () => {
    if (dialog.open) return;
    depth = document.querySelectorAll("dialog[open]").length + 1;
    history.pushState({ depth }, "");
    isFresh = true;
    dialog.showModal();
    dialog.querySelector(".close").focus();
  };
}

// A copy button copies the text of the element before it. Where the browser forbids that, it stays selected.
document.addEventListener("click", async ({ target }) => {
  if (!target.matches(".copy")) return;
  const text = target.previousElementSibling;
  getSelection().selectAllChildren(text);
  const isCopied = await navigator.clipboard?.writeText(text.textContent).then(() => true, () => false);
  target.dataset.label ??= target.textContent;
  target.textContent = isCopied ? "Copied" : "Press Ctrl+C";
  setTimeout(() => (target.textContent = target.dataset.label), 1500);
});
