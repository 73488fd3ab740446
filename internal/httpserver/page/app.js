import { callAPI, session } from "./api.js";
import { formatCount, renderEmptyState, h, setChildren } from "./dom.js";
import { createLibraryView } from "./library.js";
import { createOverlapsView } from "./overlaps.js";
import { createPlaygroundView } from "./playground.js";
import { createUsageView } from "./usage.js";

const getElement = (id) => document.getElementById(id);
const POLL_MS = 2000;

// Each view is created once, so that its input persists across navigation.
const views = {
  playground: createPlaygroundView(),
  library: createLibraryView(),
  overlaps: createOverlapsView(),
  usage: createUsageView(),
};
let activeView;
let lastHealth;

function showView() {
  const name = Object.hasOwn(views, location.hash.slice(1)) ? location.hash.slice(1) : "playground";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · skillroute`;
  }
  activeView = views[name];
  getElement("drawer").close();
  setChildren(getElement("view"), activeView.element);
  activeView.update();
  if (matchMedia("(pointer: fine)").matches) activeView.input?.focus();
}

async function loadProjects() {
  const { projects, current, cutoff } = await callAPI("projects", { project: "" });
  session.cutoff = cutoff;
  if (!projects.includes(session.project)) session.project = "";
  const options = [
    ["", current || "No project"],
    ...projects.filter((name) => name !== current).map((name) => [name, name]),
  ];
  const select = getElement("project");
  if (select.textContent !== options.map(([, label]) => label).join("")) {
    setChildren(
      select,
      options.map(([value, label]) => h("option", { value, selected: value === session.project }, label)),
    );
  }
  getElement("project-switch").hidden = projects.length === 0;
}

function askForToken() {
  const input = h("input", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    autocomplete: "off",
    "aria-label": "Token",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", input.value.trim());
    location.reload();
  };
  const title = sessionStorage.getItem("token") ? "That token is wrong" : "This server needs its token";
  setChildren(
    getElement("view"),
    renderEmptyState(
      title,
      h("p", "It is the value of SKILLROUTE_TOKEN, and is kept until this tab closes."),
      h("form.toolbar", { onsubmit }, input, h("button", "Continue")),
    ),
  );
  removeEventListener("hashchange", showView);
  input.focus();
}

async function refreshView() {
  await loadProjects().catch(() => {}); // pollHealth reports the error
  if (activeView) activeView.update();
  else showView();
}

async function pollHealth() {
  if (!document.hidden || !activeView) {
    const health = await callAPI("health", { project: "" }).catch(() => ({
      problems: ["The server does not answer. Is skillroute serve still running?"],
    }));
    if (!health.problems) return askForToken();
    if (JSON.stringify(health) !== lastHealth) {
      lastHealth = JSON.stringify(health);
      setChildren(
        getElement("trouble"),
        health.problems.map((problem) => h("p", problem)),
      );
      setChildren(
        getElement("status"),
        health.snapshot && [formatCount(health.skills_loaded, "skill"), " · snapshot ", h("code", health.snapshot)],
      );
      await refreshView();
    }
  }
  setTimeout(pollHealth, POLL_MS);
}

function handleKeyDown(event) {
  if (getElement("drawer").open || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const { target, key } = event;
  if (key === "/" && activeView?.input && !target.matches("input, textarea, select")) {
    event.preventDefault();
    activeView.input.focus();
  }
  const focusTargets = [activeView?.input, ...getElement("view").querySelectorAll("[data-skill]")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  const editing = target.matches("textarea") && target.selectionStart < target.value.length;
  const next = step && !editing && focusTargets.includes(target) && focusTargets[focusTargets.indexOf(target) + step];
  if (next) {
    event.preventDefault();
    next.focus();
  }
}

function switchTheme() {
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const root = document.documentElement;
  root.dataset.theme = root.dataset.theme ? "" : systemIsDark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
getElement("theme").addEventListener("click", switchTheme);
getElement("project").addEventListener("change", (event) => {
  session.project = event.target.value;
  activeView.update();
});
addEventListener("hashchange", showView);
addEventListener("keydown", handleKeyDown);
// An approval or an edit of the manifest, made in another window, does not change the snapshot ID.
addEventListener("focus", () => activeView && refreshView());
pollHealth();
