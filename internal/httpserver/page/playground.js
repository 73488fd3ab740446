import { callAPI, createLoader, session } from "./api.js";
import {
  renderFix,
  stripApprovalHint,
  renderBadge,
  renderChips,
  renderEmptyState,
  h,
  renderHeading,
  setChildren,
} from "./dom.js";
import { renderNoSkills } from "./library.js";
import { renderSkillLink } from "./skill.js";

const RANKED_COUNT = 6;

export function createPlaygroundView() {
  const input = h("textarea.request", {
    rows: 1,
    spellcheck: "false",
    "aria-label": "Request",
    placeholder: "Type a request, as you would to your agent",
    oninput: () => {
      setChildren(feedbackStatus);
      update();
    },
  });
  const explain = h("input", { type: "checkbox", onchange: () => update() });
  const feedbackStatus = h("p.taught", { role: "status" });
  const output = h("div");

  const update = createLoader(output, async (signal) => {
    const query = input.value.trim();
    if (!query) return renderSuggestions(signal);
    const response = await callAPI("route", {
      signal,
      body: { query, top: RANKED_COUNT, explain: explain.checked, record: false },
    });
    return [
      renderSelection(response),
      renderRanking(response, session.cutoff),
      renderExcluded(response),
      response.warnings?.map((text) => h("p.advice", text)),
    ];
  });

  async function renderSuggestions(signal) {
    const { skills, total, roots } = await callAPI("skills", { signal, state: "all", limit: 40 });
    if (total === 0) return renderNoSkills(roots);
    const quoted = skills
      .filter((s) => s.state === "visible")
      .flatMap((s) => s.description.match(/"([^"]{12,60})"/)?.[1] ?? []);
    const createQueryHandler = (text) => () => {
      input.value = text;
      input.focus();
      update();
    };
    return renderEmptyState(
      "Skills are ranked as you type",
      h("p", "Nothing that you type here is recorded.", quoted.length > 0 && " Try a phrase from your library:"),
      h(
        "div.tries",
        quoted.slice(0, 6).map((text) => h("button", { type: "button", onclick: createQueryHandler(text) }, text)),
      ),
    );
  }

  async function sendFeedback(query, feedback, successMessage) {
    try {
      await callAPI("feedback", { body: { query, ...feedback } });
      const undo = h(
        "button.quiet",
        { type: "button", onclick: () => sendFeedback(query, { undo: true }, "Undone.") },
        "Undo",
      );
      setChildren(feedbackStatus, successMessage, !feedback.undo && undo)
        .querySelector("button")
        ?.focus();
      update();
    } catch (error) {
      setChildren(feedbackStatus, error.message);
    }
  }

  function renderSelection({ query, results }) {
    const names = results.map((result, i) => [i > 0 && ", ", h("strong", result.skill)]);
    const onclick = () => sendFeedback(query, { none: true }, "Requests like this one will lean towards no skill.");
    return h(
      "div.verdict",
      h("h2", { "aria-live": "polite" }, results.length > 0 ? ["Load ", names] : "No skill applies"),
      results.length > 0 && h("button.quiet", { type: "button", onclick }, "It needs no skill"),
    );
  }

  function renderRanking({ query, results, ranked }, cutoff) {
    const chosen = new Set(results.map((result) => result.skill));
    const all = [...results, ...ranked.filter((result) => !chosen.has(result.skill))];
    if (all.length === 0)
      return h("p.advice", "No skill that may be used here shares a word or a meaning with this request.");
    const renderRow = (result) => {
      const onclick = () =>
        sendFeedback(query, { skill: result.skill }, `Requests like this one will lean towards ${result.skill}.`);
      const feedbackButton =
        !chosen.has(result.skill) && h("button.quiet.teach", { type: "button", onclick }, "I wanted this");
      return renderCandidate(result, chosen.has(result.skill), cutoff, feedbackButton);
    };
    return h(
      "div.card",
      { "--cutoff": cutoff },
      h(
        "div.candidate.scale",
        h("span", "Skill and matched words"),
        h("div.axis", h("span", `cut-off ${cutoff.toFixed(2)}`)),
        h("span.score", "Score"),
      ),
      h("ol.plain", all.map(renderRow)),
    );
  }

  const title = renderHeading(
    "Which skill does this request need?",
    "The same answer that your agent gets, with the runners-up.",
  );
  return {
    element: h(
      "div",
      h("div.titled", title, h("label.option", explain, "Show signals")),
      input,
      feedbackStatus,
      output,
    ),
    input,
    update,
  };
}

function renderCandidate(result, chosen, cutoff, feedbackButton) {
  const marks = [
    chosen && renderBadge("selected", "good"),
    result.by_name && renderBadge("asked for by name"),
    result.required_by && renderBadge(`required by ${result.required_by}`),
    result.trust !== "ok" && renderBadge(result.trust),
    !chosen && result.score > cutoff && renderBadge("outranked"),
  ];
  const signals = result.explain
    ?.filter(({ value }) => Math.abs(value) >= 0.005)
    .map(({ signal, value }) =>
      h(
        "span",
        `${signal} `,
        h(`b.${value > 0 ? "for" : "against"}`, `${value > 0 ? "+" : "−"}${Math.abs(value).toFixed(2)}`),
      ),
    );
  return h(
    `li.candidate.${chosen ? "chosen" : ""}`,
    h(
      "div.about",
      h(
        "div.line",
        renderSkillLink(result.skill),
        marks,
        renderChips([...new Set([...result.matched_terms, ...result.matched_keywords])]),
        feedbackButton,
      ),
      h("p.description", result.description),
      result.notes?.map((note) => h("p.advice", note)),
    ),
    h("div.track", h("div.bar", h("div", { "--share": result.score }))),
    h("span.score", result.score.toFixed(2)),
    signals && h("p.signals", signals),
  );
}

function renderExcluded(response) {
  const renderRow = ({ skill, reason, fix }) =>
    h("li", h("div.line", renderSkillLink(skill), h("span.reason", stripApprovalHint(reason))), renderFix(fix));
  return (
    response.excluded.length > 0 && [
      h("h2.section", "Matched, but excluded"),
      h("ul.card.plain.rows", response.excluded.map(renderRow)),
    ]
  );
}
