// Follows every code block of a guide, from the page itself, as a reader would in an empty folder. A `sh` block is run,
// a `dotenv` block is added to .env, and a `yaml` block is merged into the config.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { marked } from "marked";
import { expect, onTestFailed, onTestFinished, vi } from "vitest";
import { parse, stringify } from "yaml";
import { ROOT } from "../../scripts/checkout.ts";
import { BIN, createPlane, end } from "./plane.ts";

interface Block {
  step: number;
  lang: string;
  text: string;
}

export interface Surroundings {
  env: Record<string, string>;
  /** A prefix for every command. */
  within: string[];
  /** What the reader writes in place of each of the page's example values. */
  values: Record<string, string>;
  /** What the reader brings to the empty folder, by path. */
  files?: Record<string, string>;
}

/** A block belongs to the last numbered heading above it, or to step 0. */
function blocksOf(page: string): Block[] {
  let step = 0;
  return marked.lexer(readFileSync(join(ROOT, "docs/guides", page), "utf8")).flatMap((token) => {
    if (token.type === "heading") step = Number(/^\d+(?=\. )/.exec(token.text) ?? step);
    return token.type === "code" ? [{ step, lang: token.lang, text: token.text }] : [];
  });
}

/** An entry of a list edits the one with the same name, or else is added. */
function merged(old, edit) {
  const nameOf = (entry) => entry.id ?? entry.repo ?? entry.host;
  if (Array.isArray(old)) {
    const edited = old.map((entry) => merged(entry, edit.find((each) => nameOf(each) === nameOf(entry)) ?? {}));
    return [...edited, ...edit.filter((each) => !old.some((entry) => nameOf(each) === nameOf(entry)))];
  }
  if (!old || typeof old !== "object") return edit;
  return { ...old, ...Object.fromEntries(Object.entries(edit).map(([key, value]) => [key, merged(old[key], value)])) };
}

export async function openGuide(page: string, { env, within, values, files = {} }: Surroundings) {
  // Only for its port, its unique name and its cleaning up. The guide writes and starts the real one.
  const plane = await createPlane({ config: {} });
  const [cwd, bin] = ["empty", "bin"].map((name) => join(plane.dir, name));
  for (const folder of [cwd, bin]) mkdirSync(folder);
  writeFileSync(join(bin, "roost"), `#!/bin/sh\nexec "${process.execPath}" "${BIN}" "$@"\n`, { mode: 0o755 });
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  }
  const configPath = join(cwd, "config.yaml" in files ? "config.yaml" : "deploy/config.yaml");
  const blocks = blocksOf(page);
  let up: ChildProcess | undefined;
  let transcript = "";

  onTestFailed(() => console.log(transcript));
  onTestFinished(async () => {
    await end(up, "SIGINT");
    await plane.remove();
    if (process.env.ROOST_TEST_TRANSCRIPT) console.log(transcript);
  });

  function start(line: string) {
    const [command, ...words] = [...within, "sh", "-c", line];
    const child = spawn(command, words, { cwd, env: { ...plane.baseEnv, ...env, PATH: `${bin}:${process.env.PATH}` } });
    const running = { child: plane.watch(child), output: "" };
    transcript += `\n$ ${line}\n`;
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (chunk) => {
        running.output += chunk;
        transcript += chunk;
      });
    return running;
  }

  /** A command must succeed, unless its comment says how it exits. */
  async function run(line: string): Promise<string> {
    const running = start(line);
    const [code] = await once(running.child, "close");
    expect(code, `${line}\n${running.output}`).toBe(Number(/#.* exits (\d)/.exec(line)?.[1] ?? 0));
    return running.output;
  }

  function edit(change): void {
    const config = parse(readFileSync(configPath, "utf8"));
    // A guide replaces the starter's model, and adds to every other list.
    writeFileSync(configPath, stringify(merged(change.models ? { ...config, models: [] } : config, change)));
  }

  async function startPlane(line: string): Promise<string> {
    edit({ deployment: plane.deployment, webhookPort: plane.port });
    const running = start(`exec ${line}`);
    up = running.child;
    await vi.waitUntil(() => running.output.includes("Roost is running") || up.exitCode !== null, 170_000);
    expect(up.exitCode, running.output).toBeNull();
    return running.output;
  }

  /** The reader waits for an approval to appear, copies its id, and says yes to a reload. */
  let approvalId = "";
  async function type(line: string): Promise<string> {
    if (/^roost up\b/.test(line)) return startPlane(line);
    if (line === "roost reload") return run("roost reload --yes");
    if (line !== "roost approvals") return run(line.replace(/^(roost approve) ID/, `$1 ${approvalId}`));
    const listed = await vi.waitUntil(async () => /apr_.*/s.exec(await run(line)), {
      timeout: 60_000,
      interval: 500,
    });
    approvalId = /\w+/.exec(listed[0])[0];
    return listed[0];
  }

  const fill = (text: string) => Object.entries(values).reduce((done, [from, to]) => done.replaceAll(from, to), text);

  return {
    url: plane.url,
    transcript: () => transcript,
    /** Does every step up to this one, and gives what their commands printed. */
    async followTo(last: number): Promise<string> {
      let printed = "";
      while (blocks[0]?.step <= last) {
        const { lang, text } = blocks.shift();
        // An alias is made in the checkout, and lasts only as long as its shell.
        if (text.startsWith("alias ")) printed += await run(`cd '${ROOT}'\n${text}`);
        else if (lang === "sh") for (const line of fill(text).split("\n")) printed += await type(line);
        else if (lang === "dotenv") appendFileSync(join(cwd, "deploy/.env"), `${fill(text)}\n`);
        else edit(parse(fill(text)));
      }
      return printed;
    },
    /** No step may be left, and a config that the guide wrote must end with no warning. */
    async finish(): Promise<void> {
      expect(blocks).toEqual([]);
      if (!("config.yaml" in files)) await run("roost check --strict");
    },
  };
}
