// @ts-check
// Adds keyboard shortcuts, and a button that quotes a selected passage. The pages work without it.
"use strict";

/** The room, in pixels, between the quote button and the selection or the window's left edge. */
const BUTTON_GAP = 8;
/** The room, in pixels, that the quote button leaves on its right, where a scroll bar can be. */
const BUTTON_RIGHT_MARGIN = 24;

/**
 * Handles the shortcuts: `/` goes to the search, `j` and `k` walk a list, and Ctrl+Enter sends
 * a form.
 * @param {KeyboardEvent} event
 */
function handleShortcut(event) {
  const target = event.target;
  const hasControl = event.ctrlKey || event.metaKey;
  if (target instanceof HTMLTextAreaElement && event.key === "Enter" && hasControl) {
    target.form?.querySelector("button")?.click();
    return;
  }

  const isTyping = target instanceof Element && target.matches("input, textarea, select");
  if (isTyping || hasControl || event.altKey) {
    return;
  }
  if (event.key === "/") {
    event.preventDefault();
    goToSearch();
  } else if (event.key === "j") {
    moveFocus(1);
  } else if (event.key === "k") {
    moveFocus(-1);
  }
}

/** Focuses the search box, or opens the page that has one. */
function goToSearch() {
  const searchBox = document.getElementById("query");
  if (searchBox) {
    searchBox.focus();
  } else {
    location.assign("/");
  }
}

/**
 * Moves the focus along the page's list of hits.
 * @param {number} step 1 for the next hit, or -1 for the one before
 */
function moveFocus(step) {
  const hits = [...document.querySelectorAll("a")].filter((link) => link.matches(".hit"));
  const focusedIndex = hits.findIndex((hit) => hit === document.activeElement);
  hits[Math.max(0, focusedIndex + step)]?.focus();
}

/**
 * Shows `button` under a selection that starts in a section's text, and hides it otherwise.
 * @param {HTMLElement} button
 */
function updateQuoteButton(button) {
  button.hidden = true;
  const selection = getSelection();
  const passage = selection?.toString().trim();
  if (!selection || !passage) {
    return;
  }
  const range = selection.getRangeAt(0);
  const sectionText = range.startContainer.parentElement?.closest("[data-quotable]");
  const commentBox = sectionText?.parentElement?.querySelector("details.comment");
  if (!(commentBox instanceof HTMLDetailsElement)) {
    return;
  }

  // The button has a width only once it is shown.
  button.hidden = false;
  const bounds = range.getBoundingClientRect();
  const maxLeft = innerWidth - button.offsetWidth - BUTTON_RIGHT_MARGIN;
  button.style.top = `${scrollY + bounds.bottom + BUTTON_GAP}px`;
  button.style.left = `${Math.max(BUTTON_GAP, Math.min(bounds.left, maxLeft))}px`;
  button.onclick = () => {
    button.hidden = true;
    startComment(commentBox, passage);
  };
}

/**
 * Opens a section's comment form with `passage` as its quote.
 * @param {HTMLDetailsElement} commentBox
 * @param {string} passage
 */
function startComment(commentBox, passage) {
  commentBox.open = true;
  commentBox.querySelector("[name=quote]")?.setAttribute("value", passage);
  const preview = commentBox.querySelector("blockquote");
  if (preview) {
    preview.textContent = passage;
    preview.hidden = false;
  }
  commentBox.querySelector("textarea")?.focus();
}

document.addEventListener("keydown", handleShortcut);

const quoteButton = document.getElementById("quote");
if (quoteButton) {
  document.addEventListener("selectionchange", () => updateQuoteButton(quoteButton));
  // Pressing the button must not end the selection.
  quoteButton.addEventListener("mousedown", (event) => event.preventDefault());
}
