import { callAPI, createLoader } from "./api.js";
import { renderChips, renderCopyable, formatCount, renderEmptyState, h, renderHeading } from "./dom.js";
import { renderSkillLink } from "./skill.js";

const MAX_HEAT_MAP_SKILLS = 18;
const MAX_LISTED_PAIRS = 50;

export function createOverlapsView() {
  const input = h("input", {
    type: "search",
    "aria-label": "Search pairs",
    placeholder: "Part of a skill's name",
    oninput: () => update(),
  });
  const output = h("div");
  const update = createLoader(output, async (signal) => {
    const { pairs, total } = await callAPI("overlaps", { signal, q: input.value, limit: MAX_LISTED_PAIRS });
    if (total === 0 && input.value) return renderEmptyState("No skill of that name overlaps with another");
    if (total === 0)
      return renderEmptyState(
        "No two skills compete",
        h("p", "Each description claims requests of its own. A pair shows here when two claim the same ones."),
      );
    const rows = new Map(pairs.map((pair) => [pair, renderPair(pair)]));
    return [
      renderHeatMap(pairs, (pair) => rows.get(pair).querySelector("button").focus()),
      h(
        "h2.section",
        total > pairs.length
          ? `The closest ${pairs.length} of about ${formatCount(total, "pair")}`
          : formatCount(total, "pair"),
      ),
      h("ol.card.plain.rows", [...rows.values()]),
    ];
  });
  const title = renderHeading(
    "Skills that compete",
    "Pairs that claim the same requests, so that an agent may pick either.",
  );
  return { element: h("div", title, h("div.toolbar", input), output), input, update };
}

/** Returns the skills of the closest pairs, with overlapping skills adjacent. */
function clusterSkills(pairs) {
  let groups = [];
  for (const { a, b } of pairs) {
    const connected = groups.filter((group) => group.includes(a) || group.includes(b));
    const next = [...groups.filter((group) => !connected.includes(group)), [...new Set([...connected.flat(), a, b])]];
    if (next.flat().length <= MAX_HEAT_MAP_SKILLS) groups = next;
  }
  return groups.sort((x, y) => y.length - x.length).flat();
}

function renderHeatMap(pairs, onSelect) {
  const names = clusterSkills(pairs);
  const renderCell = (x, y) => {
    const pair = pairs.find(({ a, b }) => (a === x && b === y) || (a === y && b === x));
    if (!pair) return h(x === y ? "td.self" : "td");
    const title = `${x} and ${y}: ${pair.score.toFixed(2)}`;
    return h(
      "td",
      h(
        "button",
        { type: "button", title, "aria-label": title, "--share": pair.score, onclick: () => onSelect(pair) },
        Math.round(100 * pair.score),
      ),
    );
  };
  const head = h(
    "tr",
    h("td.corner"),
    names.map((name, i) => h("th", { scope: "col", title: name }, i + 1)),
  );
  const rows = names.map((x, i) =>
    h(
      "tr",
      h("th", { scope: "row", title: x }, h("span", x), " ", i + 1),
      names.map((y) => renderCell(x, y)),
    ),
  );
  return h("div.card.heat", h("table", { "aria-label": "Overlap, in percent" }, h("thead", head), h("tbody", rows)));
}

function renderPair({ a, b, score, terms, proposed }) {
  return h(
    "li",
    h(
      "div.titled",
      h("div.line", renderSkillLink(a), h("span.faint", "and"), renderSkillLink(b), renderChips(terms)),
      h("span.score", score.toFixed(2)),
    ),
    proposed && [h("p.advice", `To tell them apart, add to the description of ${a}:`), renderCopyable(proposed)],
  );
}
