// Takes docs/images/page.png: SKILLROUTE_BINARY=/path/to/skillroute node test/page/screenshot.js
import path from "node:path";
import { launchBrowser, startServer } from "./harness.js";

const [server, browser] = await Promise.all([startServer(), launchBrowser()]);
try {
  const page = await browser.newPage({ viewport: { width: 1080, height: 860 }, deviceScaleFactor: 1.5 });
  await page.goto(server.url);
  await page.getByLabel("Request").fill("draft an NDA, then write an email to send it to the client");
  await page.locator(".chosen").first().waitFor();
  await page.screenshot({ path: path.join(import.meta.dirname, "../../docs/images/page.png"), fullPage: true });
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
