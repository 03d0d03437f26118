// The file and the secrets, as `roost up` reads them at its start and at each reload.
import { resolve } from "node:path";
import { sha256Hex } from "../../core/bytes.ts";
import { type PlaneFile, toPlaneFile } from "../../core/config/plane-file.ts";
import { formatProblem } from "../../core/config/problems.ts";
import { createKeys } from "../../core/keys.ts";
import { unpricedModels } from "../../core/review/prices.ts";
import { envFileBeside, readConfig, readEnvironment, stateDirOf } from "../cli/config-file.ts";
import { edgeSecrets } from "./secrets.ts";

export interface Edition {
  path: string;
  file: PlaneFile;
  environment: Record<string, string>;
  /** Without Roost's own. */
  secrets: Record<string, string>;
  stateDir: string;
  port: number;
  warnings: string[];
}

/** Throws when the file or a .env is not valid. */
export async function readEdition(options: { config: string; state?: string; port?: number }): Promise<Edition> {
  const loaded = readConfig(options.config);
  const { config } = loaded;
  const environment = readEnvironment(options.config);
  const { secrets, missing } = edgeSecrets(config, environment);
  const problems = [...loaded.warnings, ...unpricedModels(loaded, Date.now())];
  return {
    path: resolve(options.config),
    file: await toPlaneFile(config),
    environment,
    secrets,
    stateDir: stateDirOf({ ...options, stateDir: config.stateDir }),
    port: options.port ?? config.webhookPort,
    warnings: [
      ...problems.map((problem) => formatProblem(options.config, problem)),
      ...missing.map((name) => `${name} is not set. Export it, or put it in ${envFileBeside(options.config)}.`),
    ],
  };
}

export async function ownerTokenOf({ environment }: Edition, masterKey: string): Promise<string> {
  return environment.ROOST_TOKEN || createKeys(masterKey).ownerToken();
}

function valuesOf({
  secrets,
  environment: { ROOST_TOKEN, ROOST_DNS_SERVERS },
}: Edition): Record<string, string | undefined> {
  return { ...secrets, ROOST_TOKEN, ROOST_DNS_SERVERS };
}

/** By name. One that only one of the files names shows in their diff instead. */
export function changedSecrets(before: Edition, after: Edition): string[] {
  const named = Object.keys({ ...valuesOf(before), ...valuesOf(after) });
  return named.filter((name) => before.environment[name] !== after.environment[name]);
}

/** Keyed, so that it gives nothing away about a weak secret. */
export function fingerprintOf(editions: Edition[], masterKey: string): Promise<string> {
  return sha256Hex(JSON.stringify([masterKey, editions.map((edition) => [edition.file.hash, valuesOf(edition)])]));
}

/** What only a new start can change. */
export function whyRestart(before: Edition, after: Edition, masterKey: string): string | undefined {
  const given = after.environment.ROOST_MASTER_KEY;
  if (given !== before.environment.ROOST_MASTER_KEY && given !== masterKey)
    return "ROOST_MASTER_KEY has changed, but the state folder works only with the key that made it. Set the earlier one.";
  const changed = [
    before.stateDir !== after.stateDir && "stateDir",
    before.port !== after.port && "webhookPort",
    before.file.config.deployment !== after.file.config.deployment && "deployment",
  ].find(Boolean);
  return changed ? `\`${changed}\` changes only with a restart. Put it back, or restart \`roost up\`.` : undefined;
}
