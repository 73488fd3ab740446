// Times the page in Chromium: SKILLROUTE_BINARY=/path/to/skillroute node test/page/benchmark.js SKILLS_DIR
// The server is new and has scanned no skill, so each view is timed as at its very first use.
import path from "node:path";
import { launchBrowser, startServer } from "./harness.js";

const REQUEST = "turn these meeting notes into action items and email them";
const SEARCH = "kubernetes deploy";

/** Runs in the page: acts on an element, and returns the milliseconds until expectedSelector matches. */
async function timeInPage({ target, text, expectedSelector }) {
  const start = target ? performance.now() : 0;
  const element = target ? document.querySelector(target) : null;
  if (text) Object.assign(element, { value: text }).dispatchEvent(new Event("input"));
  else if (element?.hash)
    await new Promise((resolve) => {
      addEventListener("hashchange", resolve, { once: true });
      element.click();
    });
  else element?.click();
  await new Promise((resolve) => {
    const check = () => document.querySelector(expectedSelector) && resolve(observer.disconnect());
    const observer = new MutationObserver(check);
    observer.observe(document, { subtree: true, childList: true, attributes: true });
    check();
  });
  document.body.getBoundingClientRect(); // layout is part of the cost; the wait for the next frame is not
  return performance.now() - start;
}

const RENDERED = "main:not(:has([aria-busy])) :is(.card, .empty, .verdict)";
const printTiming = (name, milliseconds) => console.log(`${name.padEnd(34)} ${milliseconds.toFixed(0).padStart(6)} ms`);

const server = await startServer({ withExamples: false, skillsDirectory: path.resolve(process.argv[2]) });
const browser = await launchBrowser();
try {
  const page = await browser.newPage();
  const timeAction = (target, expectedSelector = RENDERED, text = "") =>
    page.evaluate(timeInPage, { target, text, expectedSelector });
  async function timeTyping(name, target, text) {
    const times = [];
    for (let length = 1; length <= text.length; length++)
      times.push(await timeAction(target, RENDERED, text.slice(0, length)));
    times.sort((a, b) => a - b);
    printTiming(`${name}, median`, times[times.length >> 1]);
    printTiming(`${name}, slowest`, times.at(-1));
  }

  await page.goto(server.url, { waitUntil: "commit" });
  printTiming("load to usable", await timeAction("", "textarea"));
  await timeTyping("keystroke to ranking", "textarea", REQUEST);
  printTiming("skill list", await timeAction("nav [href='#library']"));
  await timeTyping("keystroke to search results", "[type=search]", SEARCH);
  await timeAction("[type=search]", RENDERED, " ");
  printTiming("a skill's details", await timeAction("[data-skill]", "dialog h3"));
  await page.keyboard.press("Escape");
  for (const [i, filter] of ["routable", "hidden", "to review", "problems"].entries()) {
    printTiming(`filter: ${filter}`, await timeAction(`.segments label:nth-child(${i + 2}) input`));
  }
  await timeAction(".segments input");
  printTiming("usage", await timeAction("nav [href='#usage']"));
  printTiming("overlaps", await timeAction("nav [href='#overlaps']"));
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
