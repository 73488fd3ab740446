import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { chromium } from "playwright-core";

const examples = path.join(import.meta.dirname, "../../examples/skills");

export const formatSkillFile = (name, description, body = "") =>
  `---\nname: ${JSON.stringify(name)}\ndescription: ${JSON.stringify(description)}\n---\n${body}\n`;

/** Starts $SKILLROUTE_BINARY in a scratch home, on the example skills and some more files, or on skillsDirectory. */
export async function startServer({ files = {}, withExamples = true, skillsDirectory = "skills", env = {} } = {}) {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "skillroute-page-"));
  const write = (name, text) => {
    fs.mkdirSync(path.dirname(path.join(home, name)), { recursive: true });
    fs.writeFileSync(path.join(home, name), text);
  };
  fs.mkdirSync(path.join(home, "skills"));
  if (withExamples) fs.cpSync(examples, path.join(home, "skills"), { recursive: true });
  write("own/skill-routing.yaml", "projects:\n  legal:\n    skills: [contract-review, contract-drafting]\n");
  for (const [name, text] of Object.entries(files)) write(name, text);
  const child = spawn(process.env.SKILLROUTE_BINARY, ["serve", "--port=0", `--skills-dir=${skillsDirectory}`], {
    cwd: home,
    env: { HOME: home, SKILLROUTE_HOME: path.join(home, "own"), ...env },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const exited = once(child, "exit");
  const [line] = await Promise.race([
    once(child.stdout, "data"),
    exited.then(() => Promise.reject(new Error("serve did not start"))),
  ]);
  const stop = async () => {
    child.kill("SIGKILL");
    await exited;
    fs.rmSync(home, { recursive: true, force: true });
  };
  return { url: String(line).trim().split(" ").at(-1), write, stop };
}

/** Starts the Chromium that is on PATH, or in $CHROMIUM. */
export function launchBrowser() {
  const onPath = process.env.PATH.split(path.delimiter)
    .map((dir) => path.join(dir, "chromium"))
    .find(fs.existsSync);
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath, args: ["--disable-gpu", "--disable-quic"] });
}
