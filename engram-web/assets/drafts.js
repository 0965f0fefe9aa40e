// @ts-check
// Keeps what is typed into a form in the browser's history, so that Back and Reload bring it back.
// The version that the text was based on is kept with it, so an old draft never passes for a new one.

/** How long typing must pause before it is kept, in milliseconds. Browsers limit how often. */
const KEEP_DELAY = 400;
/** The key under which the drafts in a page's other forms wait while one form is sent. */
const CARRIED_DRAFTS = `drafts of ${location.pathname}`;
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
  const others = [...form.querySelectorAll("textarea"), ...form.querySelectorAll("select")];
  return [...inputs, ...others].filter((field) => field.name);
}

/**
 * Returns the boxes of `form` that can be ticked. One that makes a change final is left out.
 * @param {HTMLFormElement} form
 */
function draftBoxes(form) {
  return [...form.querySelectorAll("input")].filter((input) => input.type === "checkbox" && input.name !== "purge");
}

/**
 * @param {HTMLFormElement} form
 * @param {boolean} isSent
 */
function keepDraft(form, isSent = false) {
  const values = Object.fromEntries(draftFields(form).map((field) => [field.name, field.value]));
  const ticked = draftBoxes(form).flatMap((box) => (box.checked ? [`${box.name}=${box.value}`] : []));
  history.replaceState({ ...history.state, [draftKey(form)]: { values, ticked, isSent } }, "");
}

/** @param {HTMLFormElement} form */
function restoreDraft(form) {
  /** @type {{values: Record<string, string>, ticked: string[]} | undefined} */
  const draft = history.state?.[draftKey(form)];
  if (!draft) {
    return;
  }
  for (const field of draftFields(form)) {
    field.value = draft.values[field.name] ?? field.value;
  }
  for (const box of draftBoxes(form)) {
    box.checked = draft.ticked.includes(`${box.name}=${box.value}`);
  }
  form.closest("details")?.setAttribute("open", "");
}

/** Has the drafts that are not sent wait for the page that follows the sending of another form. */
function carryUnsentDrafts() {
  const unsent = Object.entries(history.state ?? {}).filter(([, draft]) => !draft.isSent);
  sessionStorage.setItem(CARRIED_DRAFTS, JSON.stringify(Object.fromEntries(unsent)));
}

/** @param {HTMLFormElement} form */
function markAsUnsent(form) {
  const notice = document.createElement("p");
  notice.className = "notice";
  notice.textContent = "What you entered here has not been sent yet.";
  form.before(notice);
}

const carriedDrafts = JSON.parse(sessionStorage.getItem(CARRIED_DRAFTS) ?? "{}");
sessionStorage.removeItem(CARRIED_DRAFTS);
history.replaceState({ ...carriedDrafts, ...history.state }, "");
document.addEventListener("submit", (event) => {
  // Whoever signs out leaves nothing for the next person.
  if (event.target instanceof Element && event.target.matches("[action='/sign-out']")) {
    sessionStorage.clear();
  } else {
    carryUnsentDrafts();
  }
});

for (const form of document.forms) {
  if (form.method === "post" && draftFields(form).some((field) => field.type !== "hidden")) {
    restoreDraft(form);
    if (draftKey(form) in carriedDrafts) {
      markAsUnsent(form);
    }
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
    form.addEventListener("submit", () => {
      clearTimeout(timer);
      keepDraft(form, true);
    });
  }
}
