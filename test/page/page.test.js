import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import axe from "axe-core";
import { launchBrowser, startServer, formatSkillFile } from "./harness.js";

const CONTRACT = "review this contract for risks";
const BONSAI = "Prune, wire and repot a bonsai tree. Use when the user asks about bonsai care.";
const OVERLAPPING_SKILLS = {
  ".claude/settings.json": '{"skillOverrides": {"bonsai": "off"}}',
  "skills/bonsai/SKILL.md": formatSkillFile("bonsai", BONSAI),
  "skills/bonsai/water.sh": "#!/bin/sh\n",
  "skills/little-trees/SKILL.md": formatSkillFile(
    "little-trees",
    "Prune and repot a bonsai tree. Use when the user asks how to care for a bonsai.",
  ),
};
const FILLERS = Object.fromEntries(
  Array.from({ length: 120 }, (_, i) => [
    `skills/filler-${i}/SKILL.md`,
    formatSkillFile(`filler-${i}`, `Filler number ${i}.`),
  ]),
);

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

/** Opens the page on a server of its own. The test fails on any script error, CSP violation or cross-origin request. */
async function openPage(t, view, serverOptions = {}, pageOptions = {}) {
  const server = await startServer(serverOptions);
  const page = await browser.newPage(pageOptions);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on(
    "console",
    (message) => /Content Security Policy|Trusted/.test(message.text()) && errors.push(message.text()),
  );
  page.on("request", (request) => request.url().startsWith(server.url) || errors.push(request.url()));
  t.after(async () => {
    await page.close();
    await server.stop();
    assert.deepEqual(errors, []);
  });
  await page.goto(`${server.url}/#${view}`);
  const waitForText = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
  return { page, server, waitForText };
}

test("the playground ranks as you type, by project, and records nothing", async (t) => {
  const { page, waitForText } = await openPage(t, "playground");
  await page.getByLabel("Request").pressSequentially(CONTRACT);
  await waitForText(".verdict", "Load contract-review");
  await waitForText(".chosen .chip", "contract");
  await waitForText(".axis", "cut-off 0.");
  const [bar, label] = await Promise.all(
    [".chosen .bar > div", ".axis span"].map((selector) => page.locator(selector).boundingBox()),
  );
  assert.ok(bar.x + bar.width > label.x + label.width / 2, "a selected skill's bar passes the cut-off");
  await page.getByLabel("Show signals").check();
  await waitForText(".signals", "declared patterns +");

  await page.getByLabel("Request").fill("what is the weather forecast for tomorrow");
  await waitForText(".verdict", "Load weather");
  await page.getByLabel("Project").selectOption("legal");
  await waitForText(".verdict", "No skill applies");
  await waitForText(".rows li", "not on the list of project legal");
  await page.getByRole("link", { name: "Usage" }).click();
  await waitForText(".empty", "Nothing was recorded");
});

test("a correction is learned and can be undone", async (t) => {
  const { page, waitForText } = await openPage(t, "playground");
  await page.getByLabel("Request").fill(CONTRACT);
  await page.getByRole("button", { name: "It needs no skill" }).click();
  await waitForText(".taught", "lean towards no skill");
  await page.getByRole("button", { name: "Undo" }).click();
  await waitForText(".taught", "Undone");
  await waitForText(".verdict", "Load contract-review");
});

test("the library is searched, paged and opened by keyboard alone", async (t) => {
  const { page, waitForText } = await openPage(t, "library", { files: { ...OVERLAPPING_SKILLS, ...FILLERS } });
  await waitForText(".pager", "1–50 of 134");
  await page.getByRole("button", { name: "Next" }).press("Enter");
  await waitForText(".pager", "51–100 of 134");
  await page.getByRole("link", { name: "API" }).press("/");
  await page.keyboard.type("bonsai");
  await waitForText(".pager", "2 skills");
  await waitForText("tr", /^bonsai.*✗ claude/);
  await waitForText("tr", /^little-trees.*✓ claude/);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await waitForText("dialog .command code", /^skillroute approve bonsai --skills-dir \S+$/);
  await waitForText("dialog li", "water.sh is a program");
  await waitForText("dialog li", "not on the list of project legal");
  await waitForText("dialog li", /^Claude Code.*skillOverrides/);
  await page.keyboard.press("Escape");
  await waitForText("main :focus", "bonsai");
  await page.getByRole("radio", { name: "To review" }).check();
  await waitForText(".pager", "1 skill");
});

test("a filter fills in while skills are checked, and returns to the first page when its list shrinks", async (t) => {
  const { page, waitForText } = await openPage(t, "library", { files: FILLERS });
  await waitForText(".pager", "of 132");
  // The server gets no time to check any skill until the page has shown its progress message.
  await page.route(/wait=/, (route) =>
    route.continue({
      url: route
        .request()
        .url()
        .replace(/wait=[^&]+/, "wait=0"),
    }),
  );
  await page.getByRole("radio", { name: "Routable" }).check();
  await waitForText(".empty", "132 more skills to check");
  await page.unrouteAll();
  await waitForText(".pager", /^1–50 of 132/);
  await page.getByRole("button", { name: "Next" }).click();
  await waitForText(".pager", /^51–100 of 132/);
  await page.getByLabel("Project").selectOption("legal");
  await waitForText(".pager", /^2 skills/);
});

test("a skill's text stays text", async (t) => {
  const markup = '<img src="/page/icon.svg" onerror="document.title=1"><b>bold</b>';
  const name = "<b>a/b?c#d</b>";
  const { page, waitForText } = await openPage(t, "library", {
    files: { "skills/odd/SKILL.md": formatSkillFile(name, `Tune a harpsichord ${markup}`, markup) },
  });
  await waitForText("td", markup);
  await page.getByRole("button", { name }).click();
  await waitForText("dialog pre", markup);
  await page.keyboard.press("Escape");
  await page.getByRole("link", { name: "Playground" }).click();
  await page.getByLabel("Request").fill(`tune my harpsichord ${markup}`);
  await waitForText(".candidate", markup);
  assert.equal(await page.locator("main img, main b, dialog img, dialog b").count(), 0);
  page.removeAllListeners("console");
  await assert.rejects(
    page.evaluate(() => (document.body.innerHTML = "<p>")),
    /TrustedHTML/,
  );
});

test("an empty library says what to do, fills by itself, and reports a lost server", async (t) => {
  const { server, waitForText } = await openPage(t, "library", { withExamples: false });
  await waitForText(".empty", "No skills found");
  server.write("skills/bonsai/SKILL.md", formatSkillFile("bonsai", BONSAI));
  await waitForText("td", "bonsai");
  await server.stop();
  await waitForText("#trouble", "does not answer");
});

test("it asks for the token", async (t) => {
  const { page, waitForText } = await openPage(t, "library", { env: { SKILLROUTE_TOKEN: "0123456789abcdef" } });
  for (const [token, selector, text] of [
    ["wrong", "h2", "That token is wrong"],
    ["0123456789abcdef", "td", "weather"],
  ]) {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
    await waitForText(selector, text);
  }
});

for (const [colorScheme, width] of [
  ["light", 1200],
  ["dark", 360],
]) {
  test(`every view is accessible and fits, ${colorScheme} at ${width} pixels`, async (t) => {
    const { page, server, waitForText } = await openPage(
      t,
      "playground",
      { files: OVERLAPPING_SKILLS },
      { colorScheme, viewport: { width, height: 800 } },
    );
    await fetch(`${server.url}/skills/weather`);
    await page.evaluate(axe.source);
    const auditView = async (selector, text) => {
      await waitForText(selector, text);
      await page.waitForFunction(() => !document.querySelector("[aria-busy]"));
      const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
      assert.deepEqual(
        violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
        [],
      );
      assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= width);
    };
    await page.getByLabel("Request").fill(CONTRACT);
    await auditView(".chosen", "contract-review");
    await page.getByRole("link", { name: "Overlaps" }).click();
    await auditView(".heat th", "little-trees");
    await page.getByRole("link", { name: "Usage" }).click();
    await auditView(".tiles .card", "Used1");
    await page.getByRole("link", { name: "Library" }).click();
    await auditView("td", "review");
    await page.getByRole("button", { name: "bonsai" }).click();
    await auditView("dialog h3", "Findings");
    await page.keyboard.press("Escape");

    const getBackground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const first = await getBackground();
    await page.getByLabel("Switch between light and dark").click();
    await page.reload();
    await waitForText("td", "weather");
    assert.notEqual(await getBackground(), first);
  });
}
