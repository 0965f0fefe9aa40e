// @ts-check
"use strict";

/**
 * `/` goes to the search, `j` and `k` walk a list, and Ctrl+Enter sends a form.
 * @param {KeyboardEvent} event
 */
function onKey(event) {
  const field = event.target;
  if (field instanceof HTMLTextAreaElement && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    field.form?.querySelector("button")?.click();
  }
  const isTyping = field instanceof Element && field.matches("input, textarea, select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") {
    event.preventDefault();
    const query = document.getElementById("query");
    if (query) query.focus();
    else location.assign("/");
  } else if (event.key === "j" || event.key === "k") {
    const hits = [...document.querySelectorAll("a")].filter((link) => link.matches(".hit"));
    const at = hits.findIndex((hit) => hit === document.activeElement);
    hits[Math.max(0, at + (event.key === "j" ? 1 : -1))]?.focus();
  }
}

/**
 * Shows `button` under a selection that lies within one section, and has it open that section's comment form.
 * @param {HTMLElement} button
 */
function offerQuotes(button) {
  document.addEventListener("selectionchange", () => {
    const selection = getSelection();
    const passage = selection?.toString().trim() ?? "";
    const range = passage ? selection?.getRangeAt(0) : undefined;
    const prose = range?.startContainer.parentElement?.closest("[data-quotable]");
    const form = prose?.parentElement?.querySelector("details.comment");
    button.hidden = !form;
    if (!range || !(form instanceof HTMLDetailsElement)) return;
    const box = range.getBoundingClientRect();
    button.style.top = `${scrollY + box.bottom + 8}px`;
    button.style.left = `${Math.max(8, Math.min(box.left, innerWidth - button.offsetWidth - 24))}px`;
    button.onclick = () => {
      const quote = form.querySelector("blockquote");
      form.open = true;
      form.querySelector("[name=quote]")?.setAttribute("value", passage);
      if (quote) Object.assign(quote, { textContent: passage, hidden: false });
      button.hidden = true;
      form.querySelector("textarea")?.focus();
    };
  });
  // Pressing the button must not end the selection.
  button.addEventListener("mousedown", (event) => event.preventDefault());
}

document.addEventListener("keydown", onKey);
const quoteButton = document.getElementById("quote");
if (quoteButton) offerQuotes(quoteButton);
