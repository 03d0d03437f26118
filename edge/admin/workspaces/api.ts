import { api } from "../../../core/api/index.ts";
import { messageOf } from "../../../core/errors.ts";
import type { FolderArchives } from "../../fleet/folders.ts";
import type { Specs } from "../../fleet/specs.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import { toPage } from "../../kernel/page.ts";
import type { Isolations } from "../../policies/isolation/isolations.ts";
import type { Agents } from "../../roster/agents.ts";
import { withUpload } from "../agents/upload.ts";

interface Uses {
  agents: Agents;
  folders: FolderArchives;
  specs: Specs;
  isolations: Isolations;
}

export function serveWorkspaces(kernel: Kernel, { agents, folders, specs, isolations }: Uses): void {
  kernel.routes.serve(api.listMissingFolders, () => ({ hashes: folders.missing() }));

  kernel.routes.serve(api.putFolder, async ({ hash }, { request }) => ({
    bytes: await withUpload(request, (archive) => folders.put(hash, archive)),
  }));

  kernel.routes.serve(api.checkWorkspace, ({ agent: agentId }) => {
    const agent = agents.require(agentId);
    const reason = folders.gate(agent);
    if (reason) return { state: "failed" as const, reason };
    return specs
      .withAgent(agent, (link) => link.peer.call("workspace.check", { agentId }))
      .catch((error: unknown) => ({ state: "failed" as const, reason: messageOf(error) }));
  });

  kernel.routes.serve(api.listSandboxes, ({ agent, limit, cursor = "" }) =>
    toPage(isolations.conversationsOf(agents.require(agent).id, { after: cursor, limit: limit + 1 }), {
      limit,
      cursorOf: (conversation) => conversation,
      view: (conversation) => ({ conversation }),
    }),
  );
}
