// Finds containers and volumes by their labels. One matches only if it carries all of them.
import type Docker from "dockerode";
import { NOT_FOUND, unless } from "./refusals.ts";

export function filtersOf(labels: Record<string, string>): { label: string[] } {
  return { label: Object.entries(labels).map(([key, value]) => `${key}=${value}`) };
}

/** Resolves to the names of the volumes that went. */
export async function removeLabelled(docker: Docker, labels: Record<string, string>): Promise<string[]> {
  const filters = filtersOf(labels);
  for (const { Id } of await docker.listContainers({ all: true, filters })) {
    await docker.getContainer(Id).remove({ force: true, v: true }).catch(unless(NOT_FOUND));
  }
  const volumes = ((await docker.listVolumes({ filters })).Volumes ?? []).map(({ Name }) => Name);
  for (const name of volumes) await docker.getVolume(name).remove().catch(unless(NOT_FOUND));
  return volumes;
}
