// The order of test files. With no record of an earlier run, vitest starts the longest source first, and a short file
// that takes minutes would then end the run alone.
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Within their projects, these start first and in this order. Files that mostly wait stand apart, to keep the cores busy. */
const SLOWEST = [
  "test/edge/selfhost/chat.node.test.ts",
  "test/host-agent/proxy/repos.test.ts",
  "test/core/review/properties.test.ts",
  "test/core/store/properties.test.ts",
  "test/host-agent/proxy/shadow.test.ts",
  "test/host-agent/proxy/clients.test.ts",
  "test/host-agent/workspace/setup.test.ts",
  "test/host-agent/proxy/streams.test.ts",
  "test/console/review/folders.test.ts",
  "test/host-agent/proxy/grants.test.ts",
  "test/scripts/node-version.test.ts",
  "test/core/review/diff.test.ts",
  "test/core/history/properties.test.ts",
  "test/host-agent/proxy/model-calls.test.ts",
  "test/edge/home/growth.test.ts",
  "test/edge/channels/mail/mail.test.ts",
  "test/e2e/toolchains.test.ts",
  "test/e2e/clis.test.ts",
  "test/e2e/package.test.ts",
  "test/e2e/fleet.test.ts",
  "test/e2e/guides.test.ts",
  "test/e2e/recovery.test.ts",
  "test/e2e/chat.test.ts",
  "test/e2e/workspaces.test.ts",
  "test/e2e/recovery-plane.test.ts",
  "test/e2e/web-jobs.test.ts",
  "test/e2e/provider-apis.test.ts",
  "test/e2e/rehearse.test.ts",
  "test/e2e/agents.test.ts",
  "test/e2e/main-job.test.ts",
  "test/e2e/reload.test.ts",
  "test/e2e/chaos.test.ts",
  "test/e2e/imap.test.ts",
  "test/e2e/sandbox.test.ts",
  "test/e2e/web.test.ts",
  "test/e2e/intake.test.ts",
  "test/e2e/container-host.test.ts",
  "test/e2e/host-image.test.ts",
];

function rankOf({ moduleId }: TestSpecification): number {
  const at = SLOWEST.findIndex((path) => moduleId.endsWith(path));
  return at === -1 ? SLOWEST.length : at;
}

export class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    // A project's files stay together, since a worker is kept only from one of them to the next.
    const projects = Map.groupBy(await super.sort(files), ({ project }) => project.name);
    return [...projects.values()].flatMap((own) => own.sort((a, b) => rankOf(a) - rankOf(b)));
  }
}
