// @ts-check
// Adds keyboard shortcuts, places the focus, and shows a button that quotes a selected passage.
// The pages work without it.
"use strict";

/** The room, in pixels, between the quote button and the selection or the window's left edge. */
const BUTTON_GAP = 8;
/** The room, in pixels, that the quote button leaves on its right, where a scroll bar can be. */
const BUTTON_RIGHT_MARGIN = 24;

/**
  * Handles the shortcuts: `/` goes to the search, `j` and `k` walk a list, Ctrl+Enter sends a form,
 * and the finding in focus has a key for each of its buttons.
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
  if (isTyping && event.key === "Escape") {
    focusOn(target.closest(".finding"));
  }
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
  } else if (target instanceof Element && !event.repeat) {
    chooseRemedy(target.closest(".finding"), event);
  }
}

/**
 * Presses the button of `finding` that has the event's key, if there is one.
 * @param {Element | null} finding
 * @param {KeyboardEvent} event
 */
function chooseRemedy(finding, event) {
  const control = finding?.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
  if (control instanceof HTMLElement) {
    event.preventDefault();
    control.click();
    focusOn(control.closest("details")?.querySelector("input:not([type=hidden])"));
  }
}

/**
 * Gives `element` the focus, even if it is no control.
 * @param {Element | null | undefined} element
 */
function focusOn(element) {
  if (element instanceof HTMLElement) {
    if (element.tabIndex < 0) {
      element.tabIndex = -1;
    }
    element.focus();
  }
}

/** Puts the focus on the reason for a refusal, or where the last action was, or on its receipt. */
function placeFocus() {
  const place = document.getElementById(location.hash.slice(1));
  // The last finding of a queue leaves no other in its place.
  const lastFinding = [...document.querySelectorAll(".finding")].at(-1);
  const isOnlyFinding = lastFinding?.id === "finding";
  const nearest = location.hash || isOnlyFinding ? lastFinding : null;
  focusOn(
    document.querySelector("[role=alert]") ??
      document.querySelector("[autofocus]") ??
      place ??
      nearest ??
      document.getElementById("receipt"),
  );
}

/** Puts the editor's caret on the line that its link names, which is that of a finding. */
function placeCaret() {
  const line = Number(new URLSearchParams(location.search).get("at"));
  const editor = document.querySelector("textarea[autofocus]");
  if (line > 1 && editor instanceof HTMLTextAreaElement) {
    const linesBefore = editor.value.split("\n").slice(0, line - 1);
    const offset = linesBefore.join("\n").length + 1;
    editor.setSelectionRange(offset, offset);
  }
}

/**
 * Shows the buttons that match `selector`, which are of no use without a script.
 * @param {string} selector
 * @param {() => void} action
 */
function enableButtons(selector, action) {
  for (const button of document.querySelectorAll(selector)) {
    button.removeAttribute("hidden");
    button.addEventListener("click", action);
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
 * Moves the focus along the page's list of hits, findings or changes.
 * @param {number} step 1 for the next, or -1 for the one before
 */
function moveFocus(step) {
  const stops = [...document.querySelectorAll(".hit, .stop")];
  const focusedIndex = stops.findIndex((stop) => stop.contains(document.activeElement));
  // A link may have led to a list as a whole, whose first item is then the next.
  const first = document.activeElement?.matches("ol, ul") && document.activeElement.querySelector(".hit, .stop");
  focusOn(first || stops[Math.max(0, focusedIndex + step)]);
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

placeCaret();
placeFocus();
if (location.hash) {
  // The browser moves the focus once more, when it scrolls to the place that the URL names.
  addEventListener("load", placeFocus);
}

enableButtons("[data-back]", () => history.back());
enableButtons("[data-close]", () => {
  document.getElementById("receipt")?.remove();
  focusOn(document.getElementById("main"));
});
// The server can't repeat its answer to such a form, so the second half of a double click is dropped.
document.querySelector("[data-single-click]")?.addEventListener("click", (event) => {
  if (event instanceof MouseEvent && event.detail > 1) {
    event.preventDefault();
  }
});
for (const field of document.querySelectorAll("textarea")) {
  if (field.matches("[data-select]")) {
    field.addEventListener("focus", () => field.select());
  }
}

const quoteButton = document.getElementById("quote");
if (quoteButton) {
  document.addEventListener("selectionchange", () => updateQuoteButton(quoteButton));
  // Pressing the button must not end the selection.
  quoteButton.addEventListener("mousedown", (event) => event.preventDefault());
}
