import { callAPI, createLoader } from "./api.js";
import { renderCopyable, formatCount, renderEmptyState, h, renderHeading, formatNumber, renderTable } from "./dom.js";
import { renderSkillLink } from "./skill.js";

const MAX_LISTED_ROWS = 15;
const countUses = (counts) => counts.loaded + counts.delivered;

export function createUsageView() {
  const days = h(
    "select",
    { "aria-label": "Period", onchange: () => update() },
    [7, 30, 90].map((n) => h("option", { value: n, selected: n === 30 }, `Last ${n} days`)),
  );
  const output = h("div");
  const update = createLoader(output, async (signal) => {
    const stats = await callAPI("stats", { signal, days: days.value });
    const { totals, daily } = stats;
    if (!Object.values(totals).some(Boolean)) return renderNoUsage(stats);
    return [
      h(
        "div.tiles",
        renderTile("Suggested", totals.suggested + totals.drafted),
        renderTile("Used", countUses(totals)),
        renderTile("Tool calls", totals.calls),
        renderTile("Feedback examples", stats.lessons),
      ),
      renderChart("Skills", daily, { suggested: (day) => day.suggested + day.drafted, used: countUses }),
      totals.calls > 0 &&
        renderChart("Tool calls", daily, { succeeded: (day) => day.succeeded, failed: (day) => day.failed }),
      renderListing("Most used skills", ["Skill", "Suggested", "Used", "Trend"], stats.skills, (s) => [
        renderSkillLink(s.skill),
        formatNumber(s.suggested + s.drafted),
        formatNumber(countUses(s)),
        renderTrend(s.daily),
      ]),
      renderListing("Tools", ["Tool", "Rating", "Calls", "Failed", "Median"], stats.tools, (t) => [
        t.tool,
        t.rating.toFixed(2),
        formatNumber(t.calls),
        formatNumber(t.failed),
        `${formatNumber(Math.round(t.p50_ms))} ms`,
      ]),
      renderListing(
        `Never used: ${formatCount(stats.never_used.skills.length, "skill")}, ` +
          `about ${formatCount(stats.never_used.listing_tokens, "token")} of listing`,
        ["Skill", "Tokens"],
        stats.never_used.skills,
        (s) => [renderSkillLink(s.skill), formatNumber(s.listing_tokens)],
      ),
    ];
  });
  return {
    element: h(
      "div",
      h("div.titled", renderHeading("Use and outcomes", "Counts only. The text of requests is never stored."), days),
      output,
    ),
    update,
  };
}

function renderNoUsage({ recording }) {
  if (!recording)
    return renderEmptyState("Recording is off", h("p", "Remove record: false from config.yaml to see use here."));
  return renderEmptyState(
    "Nothing was recorded in this period",
    h("p", "Requests to the API count, and so do your agent's prompts once it is connected:"),
    renderCopyable("skillroute setup"),
  );
}

const renderTile = (label, value) => h("div.card", h("span.faint", label), h("strong", formatNumber(value)));

function renderListing(title, columns, items, cells) {
  const rows = items.slice(0, MAX_LISTED_ROWS).map((item) =>
    h(
      "tr",
      cells(item).map((cell) => h("td", cell)),
    ),
  );
  return rows.length > 0 && [h("h2.section", title), h("div.card.figures", renderTable(title, columns, rows))];
}

function renderTrend(values) {
  const maxValue = Math.max(1, ...values);
  return h(
    "div.columns.trend",
    values.map((value) => h("i.used", { "--share": value / maxValue })),
  );
}

function renderChart(title, daily, series) {
  const measures = Object.entries(series);
  const maxValue = Math.max(1, ...daily.flatMap((day) => measures.map(([, getValue]) => getValue(day))));
  const renderColumn = (day) =>
    h(
      "div",
      { title: `${day.date}: ${measures.map(([name, getValue]) => `${getValue(day)} ${name}`).join(", ")}` },
      measures.map(([name, getValue]) => h(`i.${name}`, { "--share": getValue(day) / maxValue })),
    );
  return h(
    "figure.card.chart",
    h(
      "figcaption.titled",
      h("strong", `${title} by day`),
      h(
        "span.legend",
        measures.map(([name]) => h("span", h(`i.${name}`), name)),
      ),
    ),
    h("span.faint", formatNumber(maxValue)),
    h("div.columns", { role: "img", "aria-label": `${title} by day, at most ${maxValue}` }, daily.map(renderColumn)),
    h("div.titled.faint", h("span", daily[0].date), h("span", "today")),
  );
}
