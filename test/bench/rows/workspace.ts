// A second issue's workspace, beside a fresh clone through the proxy. The repository is made here: text files with a long
// history, so that a clone must resolve deltas as it does for a real one.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { pipeline } from "node:stream/promises";
import { sign } from "@octokit/webhooks-methods";
import { createGithub } from "../../support/github/api.ts";
import { serveGithub } from "../../support/github/server.ts";
import { REPO, TOKEN } from "../../support/github/state.ts";
import { HOOK_SECRET } from "../../support/plane.ts";
import { until } from "../../support/until.ts";
import { startUpstream } from "../../support/upstream.ts";
import { MODEL_ENV, modelAt } from "../model.ts";
import { planeFor, run, WAIT } from "../rig.ts";
import { interleave, type Row } from "../row.ts";

const FILES = 2000;
const FILE_BYTES = 10_000;
const VERSIONS = 30;
const FILES_A_COMMIT = 100;
const MIN_BYTES = 200e6;

/** Each version replaces half of a file. In this order they are stored as a repack does: the latest whole, the rest as deltas. */
function* history(): Generator<string> {
  const text = (bytes: number) => randomBytes(bytes * 0.75).toString("base64");
  const markOf = (file: number, version: number) => `:${1 + file * VERSIONS + version}`;
  for (let file = 0; file < FILES; file++) {
    const kept = text(FILE_BYTES / 2);
    for (let version = VERSIONS - 1; version >= 0; version--)
      yield `blob\nmark ${markOf(file, version)}\ndata ${FILE_BYTES}\n${kept}${text(FILE_BYTES / 2)}\n`;
  }
  for (let change = 0; change < FILES * VERSIONS; change++) {
    if (change % FILES_A_COMMIT === 0)
      yield `commit refs/heads/main\ncommitter A <a@example.test> ${change} +0000\ndata 0\n`;
    const file = change % FILES;
    yield `M 100644 ${markOf(file, Math.floor(change / FILES))} src/${file % 40}/${file}.txt\n`;
  }
}

/** Replaces main in a bare repository. As on GitHub, its pack and a bitmap are then ready for a clone. */
async function writeHistory(folder: string): Promise<void> {
  const git = ["-C", folder, "-c", "pack.compression=1"];
  const importer = spawn("git", [...git, "fast-import", "--quiet", "--force"], { stdio: ["pipe", "ignore", "ignore"] });
  await Promise.all([pipeline(history(), importer.stdin), once(importer, "exit")]);
  await run("git", [...git, "repack", "-adbq", "--window=0"]);
}

export const workspace: Row = {
  work: "Label to a ready workspace, second issue",
  unit: "ms",
  peer: "git clone through the proxy",
  score: { of: (roost, peer) => peer / roost, unit: "× faster", better: "higher" },
  target: 5,
  goal: 10,
  async measure(bench) {
    const upstream = await startUpstream({ handler: (request, response) => server.handler(request, response) });
    bench.defer(upstream.close);
    const github = createGithub({ web: upstream.origin });
    const server = serveGithub(github, bench.dir);
    await writeHistory(server.git(["rev-parse", "--absolute-git-dir"]));
    const bytes = Number(/size-pack: (\d+)/.exec(server.git(["count-objects", "-v"]))[1]) * 1024;
    if (bytes < MIN_BYTES) throw new Error(`the repository has only ${bytes} bytes`);

    const count = "git ls-files | wc -l";
    const plane = await planeFor(bench, {
      config: {
        clis: { clock: { type: "custom", program: "sh", args: ["-c", `date +%s%3N; ${count}`] } },
        models: [modelAt(upstream.origin)],
        agents: [{ id: "coder", cli: "clock", repos: [{ repo: REPO, baseUrl: upstream.origin }] }],
        channels: [{ id: "gh", kind: "github", agentId: "coder", secretEnv: "HOOK_SECRET" }],
      },
      env: { ...MODEL_ENV, GITHUB_TOKEN: TOKEN },
    });

    function timeIn(output: string, began?: number): number {
      const [files, ended, start = began] = output.trim().split(/\s+/).map(Number).toReversed();
      if (files !== FILES || !ended) throw new Error(`the checkout is not whole: ${output}`);
      return ended - start;
    }
    async function deliver({ event, payload }) {
      const body = JSON.stringify(payload);
      const headers = { "x-github-event": event, "x-hub-signature-256": await sign(HOOK_SECRET, body) };
      await (await fetch(`${plane.url}/channels/gh`, { method: "POST", headers, body })).text();
    }
    async function roost() {
      const issue = github.open();
      const began = Date.now();
      await deliver(github.label(issue));
      await until(() => github.said(issue, "olive")[0], { ...WAIT, timeout: 3 * WAIT.timeout });
      return timeIn(github.said(issue, "olive")[0], began);
    }
    async function peer() {
      const clone = `git clone -q ${upstream.origin}/${REPO}.git fresh`;
      return timeIn(
        (await plane.sh("coder", `date +%s%3N; ${clone}; date +%s%3N; cd fresh; ${count}; rm -rf ../fresh`)).stdout,
      );
    }
    return { ...(await interleave(bench, { rounds: 3, roost, peer })), also: { "repository, MB": bytes / 1e6 } };
  },
};
