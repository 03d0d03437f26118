// Rules among the keys of one grant, schedule, host, CLI or hook.
import { pathPrefix, place } from "../schema/addresses.ts";
import { LOCAL_HOST, NATIVE_CLIS } from "../schema/file.ts";
import { flag, port } from "../schema/scalars.ts";
import { isSecretName, looksRandom } from "../source/redact.ts";
import { type Cursor, forbid } from "./cursor.ts";

export function checkGrant(grant: Cursor): void {
  const written = grant.at("host").as(place);
  const injection = grant.at("injection");
  const credential = (injection.at("kind").text?.toLowerCase() ?? "none") !== "none";
  const effect = grant.at("effect").text?.toLowerCase();
  if (credential && written?.host === "*") {
    grant.at("host").error('A credential on "*" would be sent to any host. Name the host that issued it.');
  }
  if (credential && effect === "deny")
    injection.error("A deny sends nothing, so it carries no credential. Remove `injection`.");
  if (effect === "deny") forbid(grant, ["trust", "perTurn"], "A deny holds for every request, whatever its trust.");
  const braces = /\{(?!\s*event\b)\s*([\w.-]+)\s*\}/i.exec(grant.at("pathPrefix").text ?? "");
  if (braces) {
    grant
      .at("pathPrefix")
      .warn(`${braces[0]} matches only those very characters. For a field of the event, write {event.${braces[1]}}.`);
  }
  const keys = {
    port: grant.at("port").as(port),
    scheme: grant.at("scheme").text?.toLowerCase(),
    pathPrefix: grant.at("pathPrefix").as(pathPrefix),
  };
  for (const key of ["port", "scheme", "pathPrefix"] as const) {
    if (written?.[key] !== undefined && keys[key] !== undefined && written[key] !== keys[key]) {
      grant.at(key).error(`The URL in \`host\` gives another ${key}. Keep only the name in \`host\`.`);
    }
  }
  if (!grant.at("tunnel").as(flag)) return;
  const reason = "A tunnel relays TLS unopened, so the proxy sees no path or method and attaches no credential.";
  forbid(grant, ["pathPrefix", "methods", "git", "perTurn", ...(credential ? ["injection"] : [])], reason);
  if (written?.pathPrefix !== undefined) grant.at("host").error(`${reason} Remove the path.`);
  if (effect === "ask")
    grant.at("effect").error("A tunnel shows no requests to ask about. Remove `tunnel` or `effect`.");
  if ((keys.scheme ?? written?.scheme) === "http")
    grant.at("tunnel").error("A tunnel carries TLS. For plain HTTP, remove `tunnel`.");
}

export function checkSchedule(schedule: Cursor): void {
  if (schedule.keys.length === 0) return;
  checkIsolation(schedule);
  const [cron, once] = [schedule.at("expression").present, schedule.at("runAt").present];
  const kind = schedule.at("kind");
  if (cron === once) schedule.error("A schedule needs exactly one of `expression` (a cron line) and `runAt` (a time).");
  else if (kind.text?.toLowerCase() === (cron ? "once" : "cron")) {
    kind.error(
      `A schedule with \`${cron ? "expression" : "runAt"}\` is of kind ${cron ? "cron" : "once"}. Change or remove \`kind\`.`,
    );
  }
  if (schedule.at("createdBy").text === "agent" && schedule.at("trust").text?.toLowerCase() === "operator") {
    schedule
      .at("trust")
      .error("A schedule that an agent made never carries operator trust. Use participant, or remove `createdBy`.");
  }
}

export function checkVariables(env: Cursor): void {
  for (const name of env.keys) {
    const value = env.at(name);
    if (isSecretName(name) && looksRandom(value.text ?? "")) {
      value.error(
        "This looks like a secret, and the config must hold none. Have a grant attach it, or name it in `envFrom`.",
        { secret: true },
      );
    } else if (/^\$\{\w+\}$/.test(value.text ?? "")) {
      value.warn("Values in `env` are literal, so this is not expanded. An agent's `envFrom` passes a variable in.");
    }
  }
}

/** The entry that keeps the host that `roost up` runs, in a file that names others. */
export function isLocalHost(host: Cursor): boolean {
  return host.at("id").text === LOCAL_HOST && !host.at("ssh").present && !host.at("dialOut").as(flag);
}

export function checkHost(host: Cursor): void {
  if (host.at("dialOut").as(flag)) forbid(host, ["ssh", "hostKey"], "A host that dials out is not reached over SSH.");
  else if (isLocalHost(host)) forbid(host, ["hostKey"], "The local host is not reached over SSH.");
  else if (!host.at("ssh").present) host.error("A host needs `ssh` and `hostKey`, or `dialOut: true`.");
  else if (!host.at("hostKey").present) {
    host.error(
      "An SSH host needs `hostKey`, which `ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub` prints on that machine.",
    );
  }
}

export function checkCli(name: string, cli: Cursor): void {
  const type = cli.at("type").text?.toLowerCase();
  if (!cli.at("type").present && !NATIVE_CLIS.some((native) => native === name)) {
    cli.error(`A CLI needs a \`type\`: ${NATIVE_CLIS.join(", ")} or custom.`);
  }
  if (type === "custom" && !cli.at("program").present)
    cli.error("A custom CLI needs `program`: what to run in the sandbox.");
  checkVariables(cli.at("env"));
}

export function checkHook(hook: Cursor): void {
  const signature = hook.at("signature");
  if (signature.at("kind").text?.toLowerCase() !== "hmac") {
    forbid(signature, ["header", "algorithm", "encoding", "prefix"], "Only the hmac kind has options.");
  }
  checkIsolation(hook);
}

/** Of a hook or a schedule. */
function checkIsolation(source: Cursor): void {
  if (source.at("conversation").text !== "shared" || !source.at("isolate").as(flag)) return;
  source
    .at("isolate")
    .error("The operator's conversation cannot be isolated. Remove `isolate`, or change `conversation`.");
}
