// An agent's git repository is a volume of its own, which all its trusted sandboxes mount. A public sandbox mounts
// another volume, which holds a copy of only the public part: no memory, and none of the history that would show it.
// A new volume belongs to root. Seeding hands it to the agent as its last step, and never touches one that is the agent's.

import type Docker from "dockerode";
import type { AgentSpec } from "../../core/protocol/agent.ts";
import { MEMORY_FOLDERS } from "../../core/protocol/memory.ts";
import { SANDBOX_PATHS } from "../../core/protocol/sandbox.ts";

/** Where the seeder of a rehearsal's stand-in sees the real agent's repository, read-only. */
const ORIGINAL = "/original";

const SEED_SCRIPT = `set -e
cd ${SANDBOX_PATHS.repository}
if [ -O . ] && [ -n "$ORIGINAL" ]; then cp -RPf "$ORIGINAL/." .; fi
if [ -O . ] && [ ! -e .git ]; then
  mkdir -p memory skills
  [ -e soul.md ] || printf %s "$SOUL" > soul.md
  [ -e memory/README.md ] || printf %s "$MEMORY" > memory/README.md
  [ -e skills/README.md ] || printf %s "$SKILLS" > skills/README.md
  if command -v git > /dev/null; then
    git init -q
    git symbolic-ref HEAD refs/heads/main
    git config user.name "$AGENT"
    git config user.email "$AGENT@roost.invalid"
    git add -A
    git commit -qm "First boot"
  fi
fi
[ ! -O . ] || chown -R 1000:1000 .`;

const PUBLIC_PART = ["soul.md", "skills", MEMORY_FOLDERS.everyone];
const PUBLIC_COPY = "/public";

/**
 * Links are copied as links, so one that points into memory leads nowhere. Sandboxes may be reading, so each part is
 * swapped in whole. It is absent for an instant then, so a part that has not changed is left alone.
 */
const PUBLISH_SCRIPT = `cd ${PUBLIC_COPY}
listing() { (cd $1 && find $2 -exec stat -c '%N %a %s %y' {} + | sort) 2> /dev/null || true; }
for part in ${PUBLIC_PART.join(" ")}; do
  wanted=$(listing ${SANDBOX_PATHS.repository} $part)
  if [ -n "$wanted" ] && [ "$wanted" = "$(listing . $part)" ]; then continue; fi
  rm -rf .new .old
  if [ -e ${SANDBOX_PATHS.repository}/$part ]; then cp -RPp ${SANDBOX_PATHS.repository}/$part .new; fi
  mv $part .old 2> /dev/null || true
  mv .new $part 2> /dev/null || true
done
rm -rf .old`;

const MEMORY =
  "# Memory\n\nWhat you want to know in later conversations, one subject a file. Public conversations cannot read it.\n";
const SKILLS = "# Skills\n\nHow you do recurring jobs: a folder for each, with a SKILL.md and any scripts.\n";

/** A container that runs once, with no rights but over files. With `publicVolume`, it also copies the public part there. */
export function seederOf(
  { id, description, repositoryFrom }: AgentSpec,
  volume: string,
  publicVolume?: string,
): Docker.ContainerCreateOptions {
  const soul = `# ${id}\n\n${description ?? "Write here who you are and how you work."}\n`;
  const original = repositoryFrom && volume.replace(id, repositoryFrom);
  const variables = { AGENT: id, SOUL: soul, MEMORY, SKILLS, ORIGINAL: original ? ORIGINAL : "", HOME: "/nonexistent" };
  return {
    Entrypoint: ["sh", "-c", publicVolume ? `${SEED_SCRIPT}\n${PUBLISH_SCRIPT}` : SEED_SCRIPT],
    User: "0:0",
    Env: Object.entries(variables).map((pair) => pair.join("=")),
    Healthcheck: { Test: ["NONE"] },
    NetworkDisabled: true,
    HostConfig: {
      NetworkMode: "none",
      CapDrop: ["ALL"],
      CapAdd: publicVolume || original ? ["CHOWN", "DAC_OVERRIDE", "FOWNER"] : ["CHOWN"],
      SecurityOpt: ["no-new-privileges"],
      ReadonlyRootfs: true,
      LogConfig: { Type: "json-file", Config: {} },
      Mounts: [
        repositoryMount(volume, { readOnly: false }),
        ...(original ? [{ ...repositoryMount(original, { readOnly: true }), Target: ORIGINAL }] : []),
        ...(publicVolume ? [{ Type: "volume" as const, Source: publicVolume, Target: PUBLIC_COPY }] : []),
      ],
    },
  };
}

export function repositoryMount(volume: string, { readOnly }: { readOnly: boolean }): Docker.MountSettings {
  return { Type: "volume", Source: volume, Target: SANDBOX_PATHS.repository, ReadOnly: readOnly };
}
