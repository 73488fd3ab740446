import { callAPI, createLoader } from "./api.js";
import {
  renderFix,
  renderBadge,
  stripApprovalHint,
  renderCopyable,
  formatCount,
  renderEmptyState,
  h,
  renderHeading,
  formatNumber,
  renderTable,
} from "./dom.js";
import { getHostTone, renderSkillLink } from "./skill.js";

const PAGE_SIZE = 50;
const FIRST_WAIT_MS = 50;
const MAX_WAIT_MS = 60_000;
const FILTERS = { all: "All", routable: "Routable", hidden: "Hidden", unreviewed: "To review", problems: "Problems" };

export function renderNoSkills(roots) {
  return renderEmptyState(
    "No skills found",
    h("p", "A skill is a directory that contains a SKILL.md. It shows here as soon as you put it in:"),
    h(
      "ul.plain",
      roots.map((root) => h("li", h("code", root.path))),
    ),
    h("p", "Or serve another directory:"),
    renderCopyable("skillroute serve --skills-dir DIR"),
  );
}

export function createLibraryView() {
  let state = "all";
  let offset = 0;
  let lastHosts = [];
  const goToOffset = (newOffset) => {
    offset = newOffset;
    update();
  };
  const input = h("input", {
    type: "search",
    "aria-label": "Search skills",
    placeholder: "Search names and descriptions",
    oninput: () => goToOffset(0),
  });
  const renderFilter = ([value, label]) =>
    h(
      "label",
      h("input", {
        type: "radio",
        name: "state",
        checked: value === state,
        onchange: () => {
          state = value;
          goToOffset(0);
        },
      }),
      label,
    );
  const output = h("div");

  const update = createLoader(output, async (signal, renderPartial) => {
    // A filter may have to scan every skill, so partial results are rendered while the rest are checked.
    for (let wait = FIRST_WAIT_MS; ; wait = Math.min(2 * wait, MAX_WAIT_MS)) {
      let response = await callAPI("skills", { signal, state, q: input.value, offset, limit: PAGE_SIZE, wait });
      if (offset > 0 && offset >= response.total && !response.pending) {
        // the list has shrunk
        offset = 0;
        response = await callAPI("skills", { signal, state, q: input.value, limit: PAGE_SIZE, wait });
      }
      if (!response.pending || !output.isConnected) return renderResults(response, signal);
      renderPartial(renderResults(response, signal));
    }
  });

  function renderResults({ skills, total, pending, roots, problems }, signal) {
    const progress =
      pending > 0 && h("span.faint", { role: "status" }, `${formatCount(pending, "more skill")} to check…`);
    if (skills.length === 0 && pending) return renderEmptyState("None so far", progress);
    if (total === 0 && input.value.trim())
      return renderEmptyState(
        "Nothing matches",
        h("p", "Every word must be in a skill's name or description. The playground also matches by meaning."),
      );
    if (total === 0)
      return state === "all"
        ? [renderNoSkills(roots), renderDirectoryProblems(problems)]
        : renderEmptyState("No skill is in this state", renderDirectoryProblems(problems));
    const listing = renderTable("Skills", ["Skill", "Routing", "Trust", "From"], skills.map(renderRow));
    // The hosts request is slower, so its previous result is shown until then to keep the layout stable.
    showHosts(listing, skills, lastHosts);
    callAPI("hosts", { signal, skill: skills.map((s) => s.skill) }).then(
      ({ hosts }) => showHosts(listing, skills, (lastHosts = hosts)),
      () => {},
    );
    return [
      h("div.card.library", listing),
      h("div.pager", progress, renderPager(total, skills.length)),
      renderDirectoryProblems(problems),
    ];
  }

  function renderPager(total, shownCount) {
    const renderPageButton = (label, newOffset, disabled) =>
      h(
        "button",
        {
          type: "button",
          disabled,
          onclick: () => {
            goToOffset(newOffset);
            input.focus();
          },
        },
        label,
      );
    if (shownCount === total) return h("span", formatCount(total, "skill"));
    return [
      h("span", `${formatNumber(offset + 1)}–${formatNumber(offset + shownCount)} of ${formatNumber(total)}`),
      renderPageButton("Previous", Math.max(offset - PAGE_SIZE, 0), offset === 0),
      renderPageButton("Next", offset + PAGE_SIZE, offset + shownCount >= total),
    ];
  }

  const toolbar = h(
    "div.toolbar",
    input,
    h("div.segments", { role: "radiogroup", "aria-label": "State" }, Object.entries(FILTERS).map(renderFilter)),
  );
  return {
    element: h(
      "div",
      renderHeading(
        "Library",
        "Open a skill to see which hosts and projects can use it, and how to fix what hides it.",
      ),
      toolbar,
      output,
    ),
    input,
    update,
  };
}

function renderRow(skill) {
  const { root, problems } = skill;
  return h(
    "tr",
    h(
      "td",
      h(
        "div.line",
        renderSkillLink(skill.skill),
        problems.length > 0 && renderBadge(formatCount(problems.length, "problem"), "warn"),
      ),
      h("p.description", stripApprovalHint(skill.reason) || skill.description),
    ),
    h("td", renderBadge(skill.state)),
    h("td", skill.trust && renderBadge(skill.trust)),
    h("td.faint", [root.scope, root.plugin ?? root.host].filter(Boolean).join(" · ")),
  );
}

function showHosts(listing, skills, hosts) {
  for (const cell of listing.querySelectorAll(".hosts")) cell.remove();
  if (hosts.length === 0) return;
  // Directories given with --skills-dir are simulated as if each host read them.
  const isSimulated = skills.some(
    ({ skill, root }) => root.scope === "configured" && hosts.some((host) => host.skills[skill]?.visible),
  );
  listing.tHead.rows[0].append(
    h("th.hosts", { scope: "col" }, isSimulated ? "Hosts, if they read its directory" : "Hosts"),
  );
  skills.forEach(({ skill, state }, i) => {
    const renderHostBadge = ({ host, skills: { [skill]: visibility } }) =>
      visibility?.state &&
      Object.assign(
        renderBadge(`${{ true: "✓", false: "✗", null: "?" }[visibility.visible]} ${host}`, getHostTone(visibility)),
        { title: visibility.reason },
      );
    listing.tBodies[0].rows[i].append(h("td.hosts", state !== "shadowed" && h("div.line", hosts.map(renderHostBadge))));
  });
}

function renderDirectoryProblems(problems) {
  const renderItem = ({ path, message, fix }) => h("li", h("code", path), " ", message, renderFix(fix));
  return (
    problems.length > 0 && [
      h("h2.section", "Directories that could not be read"),
      h("ul.card.plain.rows", problems.slice(0, PAGE_SIZE).map(renderItem)),
    ]
  );
}
