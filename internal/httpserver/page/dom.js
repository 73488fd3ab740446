// Strings become text nodes, never markup: the text of skills is untrusted.

function populateElement(element, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return setChildren(element, children);
}

/** Creates an element from "tag.class.class", an optional object of attributes, and children. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  const element = populateElement(document.createElement(tag), properties, rest);
  element.classList.add(...classes.filter(Boolean));
  return element;
}

/** Replaces an element's children. Empty strings, false and null are omitted. */
export function setChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const focusSkill = (container, name) => container.querySelector(`[data-skill="${CSS.escape(name)}"]`)?.focus();
export const formatNumber = (n) => n.toLocaleString("en");
export const formatCount = (n, noun) => `${formatNumber(n)} ${noun}${n === 1 ? "" : "s"}`;
export const renderChips = (words) => words.map((word) => h("span.chip", word));
export const renderEmptyState = (title, ...more) => h("div.empty", h("h2", title), more);
export const renderHeading = (title, text) => h("div.heading", h("h1", title), h("p", text));

const TONES = {
  visible: "good",
  ok: "good",
  approved: "good",
  review: "warn",
  withheld: "bad",
  danger: "bad",
  invalid: "bad",
};

export const renderBadge = (word, tone = TONES[word] ?? "") => h(`span.badge.${tone}`, word);

export function renderTable(label, columns, rows) {
  const head = h(
    "thead",
    h(
      "tr",
      columns.map((column) => h("th", { scope: "col" }, column)),
    ),
  );
  return h("table", { "aria-label": label }, head, h("tbody", rows));
}

export function renderCopyable(text) {
  const code = h("code", text);
  const button = h("button.quiet", { type: "button", onclick: copyText }, "Copy");
  async function copyText() {
    // The clipboard is unavailable to a page that is served over plain HTTP from another machine.
    getSelection().selectAllChildren(code);
    await navigator.clipboard?.writeText(text).then(
      () => setChildren(button, "Copied"),
      () => {},
    );
  }
  return h("div.command", code, button);
}

/** Renders the text of a fix, with a copy button for the command in it. */
export function renderFix(text) {
  if (!text) return null;
  const command = text.match(/^(?:[^`]*`(skillroute .*)`[^`]*|(skillroute .*))$/);
  if (!command) return h("p.advice", text);
  return [
    command[1] && h("p.advice", text.replace(`\`${command[1]}\``, "this")),
    renderCopyable(command[1] ?? command[2]),
  ];
}

/** Removes the approval command from the end of reason, since the fix repeats it. */
export const stripApprovalHint = (reason = "") => reason.replace(/; withheld until the user runs `.*`/, "");
