// @ts-check
// Offers the titles of engrams while a link such as `[[Kil` is typed into an editor.

/** Matches a link that is open before the caret, and captures what has been typed of it. */
const OPEN_LINK = /\[\[([^[\]|#\n]{0,80})$/;

/** The list of titles under one editor. */
class Completion {
  /** @param {HTMLTextAreaElement} editor */
  constructor(editor) {
    this.editor = editor;
    /** @type {string[]} */
    this.titles = [];
    this.chosen = 0;
    this.list = document.createElement("div");
    this.list.id = `completions-${editor.name}`;
    this.list.className = "completions";
    this.list.role = "listbox";
    this.list.ariaLabel = "Engrams to link to";
    this.list.hidden = true;
    document.getElementById("main")?.append(this.list);
    editor.ariaAutoComplete = "list";
    editor.addEventListener("input", () => this.update());
    editor.addEventListener("keydown", (event) => this.handleKey(event));
    editor.addEventListener("blur", () => this.show([]));
    editor.addEventListener("click", () => this.show([]));
    // Pressing a title must not take the focus from the editor.
    this.list.addEventListener("mousedown", (event) => event.preventDefault());
  }

  /** Returns what has been typed of the open link, if there is one. */
  typed() {
    return OPEN_LINK.exec(this.editor.value.slice(0, this.editor.selectionStart))?.[1];
  }

  async update() {
    const typed = this.typed();
    if (typed === undefined) {
      this.show([]);
      return;
    }
    const url = `${this.editor.dataset.titles}?q=${encodeURIComponent(typed)}`;
    const answer = await fetch(url).catch(() => null);
    const titles = answer?.ok ? await answer.json() : [];
    // The person may have typed on, and a later answer is then on its way.
    if (typed === this.typed()) {
      this.show(titles);
    }
  }

  /**
   * @param {string[]} titles
   * @param {number} chosen the position of the title that Enter takes
   */
  show(titles, chosen = 0) {
    this.titles = titles;
    this.chosen = chosen;
    this.list.hidden = titles.length === 0;
    this.list.replaceChildren(...titles.map((title, position) => this.option(title, position)));
    if (this.list.hidden) {
      this.editor.removeAttribute("aria-activedescendant");
      this.editor.removeAttribute("aria-controls");
      return;
    }
    this.editor.setAttribute("aria-controls", this.list.id);
    this.editor.setAttribute("aria-activedescendant", `${this.list.id}-${chosen}`);
    const bounds = this.editor.getBoundingClientRect();
    this.list.style.left = `${bounds.left}px`;
    this.list.style.top = `${scrollY + Math.min(bounds.top + this.caretDepth(), bounds.bottom)}px`;
  }

  /** Returns how far below the editor's top the caret's line ends, in pixels. */
  caretDepth() {
    const copy = document.createElement("textarea");
    copy.className = this.editor.className;
    copy.rows = 1;
    copy.style.width = `${this.editor.offsetWidth}px`;
    copy.value = this.editor.value.slice(0, this.editor.selectionStart);
    this.editor.after(copy);
    const depth = copy.scrollHeight - this.editor.scrollTop;
    copy.remove();
    return depth;
  }

  /**
   * @param {string} title
   * @param {number} position
   */
  option(title, position) {
    const option = document.createElement("div");
    option.id = `${this.list.id}-${position}`;
    option.role = "option";
    option.ariaSelected = String(position === this.chosen);
    option.textContent = title;
    option.addEventListener("click", () => this.take(title));
    return option;
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    const count = this.titles.length;
    if (count === 0 || event.ctrlKey || event.metaKey || event.isComposing) {
      return;
    }
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      const step = event.key === "ArrowDown" ? 1 : count - 1;
      this.show(this.titles, (this.chosen + step) % count);
    } else if (event.key === "Enter" || event.key === "Tab") {
      this.take(this.titles[this.chosen] ?? "");
    } else if (event.key === "Escape") {
      this.show([]);
    } else {
      return;
    }
    event.preventDefault();
  }

  /** @param {string} title */
  take(title) {
    const caret = this.editor.selectionStart;
    const start = caret - (this.typed() ?? "").length;
    const end = this.editor.value.startsWith("]]", caret) ? caret + "]]".length : caret;
    this.editor.setRangeText(`${title}]]`, start, end, "end");
    this.editor.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

for (const editor of document.querySelectorAll("textarea")) {
  if (editor.dataset.titles) {
    new Completion(editor);
  }
}
