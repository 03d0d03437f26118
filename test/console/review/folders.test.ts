// Skills and knowledge on disk: what is read, what is refused, and what arrives on a host.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { readConfig } from "../../../console/cli/config-file.ts";
import { archiveOf, findFiles } from "../../../console/cli/folders/find.ts";
import { toPlaneFile } from "../../../core/config/plane-file.ts";
import { unpack } from "../../../host-agent/workspace/folders.ts";
import { ROOT } from "../../../scripts/checkout.ts";
import { scratch } from "../../support/scratch.ts";

const skill = (name: string) => `---\nname: ${name}\ndescription: Does ${name}.\n---\nSteps.\n`;

function site(keys: string, files: Record<string, string>) {
  const dir = scratch();
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text, { mode: path.endsWith(".sh") ? 0o700 : 0o600 });
  };
  for (const [path, text] of Object.entries({ "config.yaml": `agents:\n  - id: a\n    ${keys}\n`, ...files }))
    write(path, text);
  return { dir, write, read: () => readConfig(join(dir, "config.yaml")) };
}

async function onHost(dir: string, kind: "skills" | "knowledge", paths: string[]) {
  const root = scratch();
  await unpack(Buffer.concat([...archiveOf(findFiles(dir, { kind, paths }))]), root);
  const files = readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => !entry.isDirectory());
  const found = files.map(({ parentPath, name }) => join(parentPath, name));
  return { root, files: Object.fromEntries(found.map((path) => [relative(root, path), readFileSync(path, "utf8")])) };
}

test("a link is followed inside its folder and nowhere else, and no secret file travels", async () => {
  const { dir, read } = site("knowledge: ./kb", {
    ".env": "KEY=secret",
    "kb/.env": "KEY=secret",
    "kb/.git/config": "secret",
    "kb/é ü/manual.md": "manual",
    "kb/empty.md": "",
  });
  const links = { "alias.md": "é ü/manual.md", out: "../.env", up: "..", loop: ".", gone: "nothing", env: ".env" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(dir, "kb", name));
  expect((await onHost(dir, "knowledge", ["kb"])).files).toEqual({
    "alias.md": "manual",
    "empty.md": "",
    "é ü/manual.md": "manual",
  });
  const warned = read()
    .warnings.filter(({ path }) => path.endsWith("knowledge"))
    .map(({ line, message }) => `${line} ${message.split(" ")[0]}`);
  expect(warned).toEqual(["env", "gone", "loop", "out", "up"].map((name) => `3 kb/${name}`));
});

test("several folders of knowledge keep their names, and skills are laid out by theirs", async () => {
  const { dir } = site("", {
    "a/README.md": "1",
    "b/README.md": "2",
    "one/SKILL.md": `\uFEFF${skill("refunds").replaceAll("\n", "\r\n")}`,
    "many/team/Deploy/SKILL.md": skill("deploy"),
    "many/team/Deploy/run.sh": "true",
    "many/README.md": "not a skill",
  });
  expect((await onHost(dir, "knowledge", ["b", "a"])).files).toEqual({ "a/README.md": "1", "b/README.md": "2" });
  const { root, files } = await onHost(dir, "skills", ["one", "many"]);
  expect(Object.keys(files).sort()).toEqual(["deploy/SKILL.md", "deploy/run.sh", "refunds/SKILL.md"]);
  expect(files["refunds/SKILL.md"]).toBe(skill("refunds"));
  expect(statSync(join(root, "deploy/run.sh")).mode & 0o777).toBe(0o755);
});

test.for<[string, Record<string, string>, RegExp]>([
  ["knowledge: kb", {}, /config.yaml:3:5: agents\[0\].knowledge: There is no folder .*kb/],
  ["knowledge: .state", { ".state/edge/state.sqlite": "" }, /holds a plane's state/],
  ["knowledge: .state/hosts", { ".state/edge/state.sqlite": "", ".state/hosts/key": "" }, /holds a plane's state/],
  ["knowledge: edge", { "edge/state.sqlite": "" }, /holds a plane's state/],
  ["knowledge: kb", { "kb/state/edge/state.sqlite": "" }, /holds a plane's state/],
  ["skills: s", { "s/x/SKILL.md": "# No front matter" }, /s\/x\/SKILL.md must begin with YAML/],
  ["skills: s", { "s/x/SKILL.md": skill("same"), "s/y/SKILL.md": skill("same") }, /are both named same/],
])("%s is refused with %j", ([keys, files, words]) => {
  expect(site(keys, files).read).toThrow(words);
});

test("a named folder that is a link to somewhere else is refused", () => {
  const { dir, read } = site("knowledge: kb", {});
  symlinkSync(scratch(), join(dir, "kb"));
  expect(read).toThrow("a link out of a folder is not followed");
});

test("a folder past the limit is refused by its size alone", () => {
  const { dir, read } = site("knowledge: kb", { "kb/video.mp4": "" });
  truncateSync(join(dir, "kb/video.mp4"), 50_000_000_000);
  expect(read).toThrow("This is 50.0 GB, and an agent may have 90.0 MB and 20000 files of knowledge.");
});

test("a host writes no file outside the folder", async () => {
  const archive = Buffer.from(`${JSON.stringify([{ path: "../x", bytes: 0, executable: false }])}\n`);
  await expect(unpack(archive, scratch())).rejects.toThrow();
});

test("an edit changes the file's hash, and a diff against a revision names the files", async () => {
  const { dir, write, read } = site("knowledge: kb", { "kb/same.md": "1", "kb/edited.md": "1", "kb/gone.md": "1" });
  const env = { PATH: process.env.PATH, HOME: dir, NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE };
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@t.test", ...args], { cwd: dir, env });
  const diff = () =>
    spawnSync(process.execPath, [join(ROOT, "console/main.ts"), "diff", "HEAD:config.yaml", "config.yaml", "--json"], {
      cwd: dir,
      env,
      encoding: "utf8",
    });
  git("init", "-q");
  git("add", ".");
  git("commit", "-qm", "First");
  const { hash } = await toPlaneFile(read().config);
  expect(JSON.parse(diff().stdout)).toEqual({ widens: false, changes: [] });

  write("kb/edited.md", "2");
  git("rm", "-q", "kb/gone.md");
  expect((await toPlaneFile(read().config)).hash).not.toBe(hash);
  expect(JSON.parse(diff().stdout).changes.map(({ message }) => message)).toEqual([
    "has new or edited knowledge: edited.md",
    "no longer has these knowledge files: gone.md",
  ]);
});
