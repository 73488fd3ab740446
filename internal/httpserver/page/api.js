import { renderEmptyState, focusSkill, h, setChildren } from "./dom.js";

export const session = { project: "", cutoff: 0 };

/** Sends a request for the selected project: a POST if body is given, otherwise a GET. */
export async function callAPI(path, { body, signal, ...parameters } = {}) {
  const query = new URLSearchParams(
    Object.entries({ project: session.project, ...parameters }).flatMap(([name, values]) =>
      [values]
        .flat()
        .filter((value) => value !== "")
        .map((value) => [name, value]),
    ),
  );
  const token = sessionStorage.getItem("token");
  const response = await fetch(`${path}?${query}`, {
    method: body ? "POST" : "GET",
    body: JSON.stringify(body),
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal,
  });
  const result = await response.json();
  if (result.error) throw Object.assign(new Error(result.error), { code: result.code });
  return result;
}

/**
 * Returns a function that replaces the children of element with the result of render.
 * A later call cancels an earlier one.
 * A slow render may show partial content by calling its second argument.
 */
export function createLoader(element, render) {
  let controller;
  return async () => {
    controller?.abort();
    const { signal } = (controller = new AbortController());
    const renderContent = (content) => {
      if (signal.aborted) return;
      const focused = element.contains(document.activeElement) && document.activeElement.dataset.skill;
      setChildren(element, content).removeAttribute("aria-busy");
      if (focused) focusSkill(element, focused);
    };
    element.setAttribute("aria-busy", "true");
    renderContent(
      await render(signal, renderContent).catch((error) =>
        renderEmptyState("That did not work", h("p", error.code ? error.message : "The server does not answer.")),
      ),
    );
  };
}
