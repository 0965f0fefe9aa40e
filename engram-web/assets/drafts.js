// @ts-check
// Keeps what is typed into a form in the browser's history, so that Back and Reload bring it back.
// The version that the text was based on is kept with it, so an old draft never passes for a new one.

/** How long typing must pause before it is kept, in milliseconds. Browsers limit how often. */
const KEEP_DELAY = 400;
/** The hidden fields that belong to one showing of a form, and come back with its draft. */
const KEPT_HIDDEN_FIELDS = ["version", "once", "quote"];

/**
 * Returns what tells `form` from the others of its page, also once the page is loaded anew.
 * @param {HTMLFormElement} form
 */
function draftKey(form) {
  const naming = [...form.querySelectorAll("input")].filter(
    (input) => input.type === "hidden" && !["csrf", "back", ...KEPT_HIDDEN_FIELDS].includes(input.name),
  );
  return JSON.stringify([form.getAttribute("action"), ...naming.map((input) => input.value)]);
}

/**
 * Returns the fields of `form` that a draft holds. A password is never among them.
 * @param {HTMLFormElement} form
 */
function draftFields(form) {
  const inputs = [...form.querySelectorAll("input")].filter(
    (input) => ["text", "date"].includes(input.type) || KEPT_HIDDEN_FIELDS.includes(input.name),
  );
  return [...inputs, ...form.querySelectorAll("textarea")].filter((field) => field.name);
}

/** @param {HTMLFormElement} form */
function keepDraft(form) {
  const draft = Object.fromEntries(draftFields(form).map((field) => [field.name, field.value]));
  history.replaceState({ ...history.state, [draftKey(form)]: draft }, "");
}

/** @param {HTMLFormElement} form */
function restoreDraft(form) {
  /** @type {Record<string, string> | undefined} */
  const draft = history.state?.[draftKey(form)];
  if (!draft) {
    return;
  }
  for (const field of draftFields(form)) {
    field.value = draft[field.name] ?? field.value;
  }
  form.closest("details")?.setAttribute("open", "");
}

for (const form of document.forms) {
  if (form.method === "post" && draftFields(form).some((field) => field.type !== "hidden")) {
    restoreDraft(form);
    let timer = 0;
    const keep = () => {
      clearTimeout(timer);
      keepDraft(form);
    };
    form.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(keep, KEEP_DELAY);
    });
    form.addEventListener("change", keep);
    form.addEventListener("submit", keep);
  }
}
