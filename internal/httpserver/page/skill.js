import { callAPI, createLoader } from "./api.js";
import { renderFix, renderBadge, stripApprovalHint, formatCount, focusSkill, h, setChildren } from "./dom.js";

const drawer = document.getElementById("drawer");
drawer.addEventListener("click", (event) => event.target === drawer && drawer.close());
// If the list was re-rendered while the drawer was open, the browser cannot restore the focus.
drawer.addEventListener("close", () => {
  if (!document.activeElement.closest("main, header")) focusSkill(document, drawer.querySelector("h2").textContent);
});

export const renderSkillLink = (name) =>
  h("button.name", { type: "button", "data-skill": name, onclick: () => openDrawer(name) }, name);

function openDrawer(name) {
  const body = h("div");
  const close = h("button", { type: "button", onclick: () => drawer.close() }, "Close");
  setChildren(drawer, h("div.sheet", h("div.titled", h("h2", { id: "drawer-title" }, name), close), body)).showModal();
  createLoader(body, (signal) => renderDetails(signal, name))();
}

const renderSection = (title, rows) => rows.length > 0 && [h("h3", title), h("ul.card.plain.rows", rows)];
const renderLocation = ({ file, line }) => h("code", line ? `${file}:${line}` : file);

function renderState(label, { state, reason, fix }) {
  return h(
    "li",
    h("div.titled", h("span", label), renderBadge(state)),
    reason && h("p.reason", stripApprovalHint(reason)),
    renderFix(fix),
  );
}

export const getHostTone = ({ visible }) => (visible ? "good" : visible === null ? "warn" : "bad");

function renderHostState(host) {
  const notes = host.steps.filter((step) => step.status === "note" && step.detail !== host.reason);
  return h(
    "li",
    h(
      "div.titled",
      h("span", host.title, !host.installed && h("span.faint", " (not installed)")),
      renderBadge(host.state, getHostTone(host)),
    ),
    h("p.reason", host.reason),
    renderFix(host.fix),
    notes.map((note) => [h("p.advice", note.detail), renderFix(note.fix)]),
  );
}

async function renderDetails(signal, name) {
  const path = encodeURIComponent(name);
  // The hosts load separately, since simulating each one reads the whole library.
  const byHost = h("div");
  createLoader(byHost, async () =>
    renderSection("By host", (await callAPI(`why/${path}`, { signal })).hosts.map(renderHostState)),
  )();
  const { listed: status, served, findings, projects } = await callAPI(`skills/${path}/status`, { signal });
  const isServed = ["visible", "manual-only"].includes(served.state);
  const text = isServed && (await callAPI(`skills/${path}`, { signal, record: false }));
  return [
    status.description && h("p", status.description),
    h("p.faint", h("code", status.path)),
    renderSection(
      "Here",
      [
        renderState("Routing", status),
        served.state !== status.state && renderState("Delivery by MCP and HTTP", served),
      ].filter(Boolean),
    ),
    renderSection(
      "Findings",
      findings.map((f) =>
        h(
          "li",
          h("div.titled", h("span", renderLocation(f), " ", f.message), renderBadge(f.level)),
          h("p.advice", f.rule),
        ),
      ),
    ),
    renderSection(
      "Problems",
      status.problems.map((p) => h("li", renderLocation(p), " ", p.message, renderFix(p.fix))),
    ),
    renderSection(
      "Notes",
      status.notes.map((note) => h("li", note)),
    ),
    byHost,
    renderSection(
      "By project",
      projects.map((project) => renderState(project.project, project)),
    ),
    text && [h("h3", `Instructions · ${formatCount(text.files.length, "file")}`), h("pre.card", text.instructions)],
  ];
}
