// Wires a home together, layer by layer. Each module is given what it uses, by name, so a wrong order does not compile.
// Only this folder knows the whole home.

import type { AgentConfig } from "../../core/config/types.ts";
import { serveAgents } from "../admin/agents/api.ts";
import { serveFiles } from "../admin/agents/files.ts";
import { serveGrants } from "../admin/agents/grants.ts";
import { serveLife } from "../admin/agents/life.ts";
import { serveRenames } from "../admin/agents/rename.ts";
import { serveApprovals } from "../admin/approvals.ts";
import { installAudit } from "../admin/audit/audit.ts";
import { serveHistory } from "../admin/audit/history.ts";
import { serveBackup } from "../admin/backup/backup.ts";
import { serveRestore } from "../admin/backup/restore.ts";
import { serveRestoredFiles } from "../admin/backup/restore-files.ts";
import { serveConfig } from "../admin/config/api.ts";
import { createEffects } from "../admin/config/effects.ts";
import { createGrantRows } from "../admin/config/grant-rows.ts";
import { installRedeploys } from "../admin/config/redeploys.ts";
import { serveEvents } from "../admin/events/api.ts";
import { serveControls } from "../admin/events/controls.ts";
import { serveTraces } from "../admin/events/trace.ts";
import { serveTranscripts } from "../admin/events/transcript.ts";
import { createEventViews } from "../admin/events/views.ts";
import { createFeed } from "../admin/feed.ts";
import { readGauges } from "../admin/gauges.ts";
import { serveHosts } from "../admin/hosts/api.ts";
import { serveEnrolment } from "../admin/hosts/enrolment.ts";
import { serveMoves } from "../admin/hosts/moves.ts";
import { serveLog } from "../admin/log.ts";
import { serveLogSearch } from "../admin/log-search.ts";
import { serveMcpServers } from "../admin/mcp-servers.ts";
import { serveModels } from "../admin/models/api.ts";
import { serveOutbox } from "../admin/outbox.ts";
import { serveCases } from "../admin/overview/cases.ts";
import { serveChannelHealth } from "../admin/overview/channels.ts";
import { serveExposure } from "../admin/overview/exposure.ts";
import { serveNeeds } from "../admin/overview/needs.ts";
import { serveRehearsals } from "../admin/rehearsals/api.ts";
import { createPlanner } from "../admin/rehearsals/plan.ts";
import { createRehearsals } from "../admin/rehearsals/rehearsals.ts";
import { serveReport } from "../admin/report/report.ts";
import { serveCaught } from "../admin/shadow.ts";
import { serveSpend } from "../admin/spend/api.ts";
import { serveWorkspaces } from "../admin/workspaces/api.ts";
import { serveSandboxSockets } from "../admin/workspaces/attach.ts";
import { createFindSandbox } from "../admin/workspaces/inside.ts";
import { serveMemory } from "../admin/workspaces/memory.ts";
import { keepScreenshots } from "../admin/workspaces/screenshots.ts";
import type { HomeHalf } from "../channels/channel.ts";
import { openChannels } from "../channels/channels.ts";
import { createReplyRoutes } from "../channels/hooks/reply-routes.ts";
import { createCheckName } from "../fleet/check-name.ts";
import { createFolderArchives } from "../fleet/folders.ts";
import { recordBranches } from "../fleet/github/branches.ts";
import { recordPulls } from "../fleet/github/pulls.ts";
import { createGithubTokens } from "../fleet/github/tokens.ts";
import { createHolds } from "../fleet/holds.ts";
import { createHostFetch } from "../fleet/host-fetch.ts";
import { createHosts } from "../fleet/hosts.ts";
import { createLaunches } from "../fleet/launches.ts";
import { createLinks } from "../fleet/link/links.ts";
import { createMcpFetch } from "../fleet/mcp/fetch.ts";
import { createLogins } from "../fleet/mcp/logins.ts";
import { createPlacement } from "../fleet/placement.ts";
import { createReports } from "../fleet/reports.ts";
import { createSpecs } from "../fleet/specs.ts";
import { createStaleVolumes } from "../fleet/stale-volumes.ts";
import { createTallies } from "../fleet/tallies.ts";
import { createKernel, type KernelOptions } from "../kernel/kernel.ts";
import { createNotices } from "../outgoing/notices.ts";
import { createOutbox } from "../outgoing/outbox.ts";
import { watchForNotices } from "../outgoing/trouble-notices.ts";
import { defineAccessTool } from "../policies/access-tool.ts";
import { createDeferrals } from "../policies/deferrals.ts";
import { createFailover } from "../policies/failover.ts";
import { watchHosts } from "../policies/host-watch.ts";
import { createIsolations } from "../policies/isolation/isolations.ts";
import { createMcpHealth } from "../policies/mcp-health/health.ts";
import { createMoves } from "../policies/moves.ts";
import { createNotes } from "../policies/notes.ts";
import { createPauses } from "../policies/pauses.ts";
import { createChildren } from "../policies/peers/children.ts";
import { createMessages } from "../policies/peers/messages.ts";
import { createResults } from "../policies/peers/results.ts";
import { definePeerTools } from "../policies/peers/tools.ts";
import { createRemoval } from "../policies/removal.ts";
import { createRenames } from "../policies/renames/renames.ts";
import { installSearch } from "../policies/search-tool.ts";
import { createCaps } from "../policies/spend/caps.ts";
import { createLedger } from "../policies/spend/ledger.ts";
import { createSpend } from "../policies/spend/spend.ts";
import { createTurnCap } from "../policies/turn-cap.ts";
import { createAgents } from "../roster/agents.ts";
import { createCatalogues } from "../roster/catalogues.ts";
import { createPricing } from "../roster/pricing.ts";
import { createProviderKeys } from "../roster/provider-keys.ts";
import { createStore } from "../roster/store.ts";
import { createVault } from "../roster/vault.ts";
import { createApprovals } from "../work/approvals/approvals.ts";
import { createCliAsks } from "../work/approvals/cli-asks.ts";
import { installApprovalNotices } from "../work/approvals/notices.ts";
import { installRequestApprovals } from "../work/approvals/requests.ts";
import { createAuthorities } from "../work/authorities.ts";
import { createBookings } from "../work/bookings.ts";
import { createConversations } from "../work/conversations.ts";
import { createDispatch } from "../work/dispatch/dispatch.ts";
import { createInbox } from "../work/inbox/inbox.ts";
import { createQueues } from "../work/inbox/queues.ts";
import { createIntake } from "../work/intake.ts";
import { createShadow } from "../work/shadow.ts";
import { createTools } from "../work/tools/tools.ts";
import { createTurns } from "../work/turns/turns.ts";

export type Home = ReturnType<typeof createHome>;

export function createHome(options: KernelOptions, halves: HomeHalf[]) {
  const kernel = createKernel(options);

  // Ports: the only three questions that a lower layer asks of a higher one. None is asked while the home is built.
  const loadOf = (hostId: string): number => turns.openOn(hostId).length;
  const modelFor = (agent: AgentConfig): string | undefined => failover.choose(agent);
  const workingChildrenOf = (agentId: string): string[] => children.workingUnder(agentId);

  // 1. Outgoing
  const outbox = createOutbox(kernel);
  const notices = createNotices(kernel, { outbox });
  watchForNotices(kernel, { notices });

  // 2. Roster
  const store = createStore(kernel);
  const agents = createAgents(kernel, { store });
  const vault = createVault(kernel);
  const providerKeys = createProviderKeys(kernel, { vault });
  const catalogues = createCatalogues(kernel);
  const pricing = createPricing(kernel, { store, agents, catalogues });

  // 3. Fleet
  const hosts = createHosts(kernel);
  const tallies = createTallies(kernel);
  const reports = createReports(kernel, { tallies });
  const links = createLinks(kernel, { hosts, reports });
  const placement = createPlacement(kernel, { agents, hosts, reports, links, loadOf });
  const holds = createHolds(kernel, { notices, links, placement });
  const staleVolumes = createStaleVolumes(kernel, { links, placement, holds });
  const hostFetch = createHostFetch(kernel, { providerKeys, hosts, links });
  const checkName = createCheckName({ hosts, links, placement, hostFetch });
  const mcpFetch = createMcpFetch(kernel, { agents, placement, hostFetch });
  const logins = createLogins(kernel, { notices, store, agents, vault, links, placement, mcpFetch });
  const specs = createSpecs(kernel, {
    store,
    agents,
    providerKeys,
    catalogues,
    hosts,
    links,
    placement,
    holds,
    logins,
  });
  const folders = createFolderArchives(kernel, { agents, links });
  const githubTokens = createGithubTokens(kernel, { notices, agents, links, placement });
  recordBranches(kernel, { reports, links, placement });
  recordPulls(kernel, { reports, links, placement });
  const launches = createLaunches(kernel, { reports, placement });

  // 4. Work
  const conversations = createConversations(kernel);
  const authorities = createAuthorities({ store, conversations });
  const queues = createQueues(kernel);
  const inbox = createInbox(kernel, { queues });
  const intake = createIntake(kernel, { inbox });
  const approvals = createApprovals(kernel, { agents });
  const turns = createTurns(kernel, { agents, hosts, reports, links, specs, conversations, inbox, modelFor });
  const shadow = createShadow(kernel, { agents, reports, turns });
  const tools = createTools(kernel, { agents, links, placement, launches, conversations, turns, shadow });
  const dispatch = createDispatch(kernel, {
    agents,
    hosts,
    links,
    placement,
    queues,
    inbox,
    approvals,
    authorities,
    turns,
    shadow,
    workingChildrenOf,
  });
  const bookings = createBookings(kernel, { agents, inbox });
  const cliAsks = createCliAsks(kernel, { reports, links, approvals, turns });
  installRequestApprovals(kernel, { agents, links, placement, inbox, approvals, turns });
  installApprovalNotices(kernel, { notices });

  // 5. Policies
  const ledger = createLedger(kernel, { tallies });
  const caps = createCaps(kernel, { notices, agents, pricing, inbox, turns, ledger });
  const spend = createSpend(kernel, { store, agents, catalogues, reports, links, inbox, turns, ledger, caps });
  const failover = createFailover(kernel, { notices, store, agents, pricing, reports, turns });
  const pauses = createPauses(kernel, { agents });
  const deferrals = createDeferrals(kernel, { notices, queues, dispatch });
  const turnCap = createTurnCap(kernel, { notices });
  const removal = createRemoval(kernel, {
    agents,
    links,
    placement,
    staleVolumes,
    specs,
    conversations,
    inbox,
    approvals,
    turns,
    dispatch,
  });
  const children = createChildren(kernel, { agents, hosts, placement, inbox, dispatch, removal });
  const messages = createMessages(kernel, { notices, agents, inbox, removal, children });
  const results = createResults(kernel, { agents, inbox, approvals, turns, bookings, children, messages });
  const isolations = createIsolations(kernel, {
    links,
    placement,
    conversations,
    inbox,
    approvals,
    turns,
    bookings,
    messages,
  });
  const moves = createMoves(kernel, { hosts, links, placement, holds, staleVolumes, specs, turns, removal });
  const renames = createRenames(kernel, { store, agents, links, placement, holds, specs, turns, removal });
  const mcpHealth = createMcpHealth(kernel, { store, agents, hosts, reports, links, mcpFetch, logins, specs });
  const notes = createNotes(kernel, { outbox, agents, specs, approvals, tools });
  watchHosts(kernel, { notices, agents, hosts, reports, links, placement, inbox, turns });
  definePeerTools({ agents, hosts, placement, tools, dispatch, children, messages });
  defineAccessTool(kernel, { store, agents, checkName, inbox, bookings, approvals, tools });
  installSearch(kernel, { store, providerKeys, hostFetch, tools, spend });

  // 6. Channels
  const channels = openChannels(kernel, {
    halves,
    outbox,
    renames,
    replyRoutes: createReplyRoutes(kernel, { vault }),
    notices,
    store,
    vault,
    githubTokens,
    agents,
    links,
    conversations,
    inbox,
    intake,
    turns,
    dispatch,
    bookings,
    approvals,
    tools,
    caps,
    isolations,
    shadow,
  });

  // 6. Admin
  const feed = createFeed(kernel);
  const outboxViews = serveOutbox(kernel, { outbox, turns });
  const eventViews = createEventViews(kernel, { inbox, turns, shadow, dispatch, outboxViews });
  const restore = serveRestore(kernel, { hosts, placement, holds, turns });
  const findSandbox = createFindSandbox(kernel, { specs, conversations, isolations, removal });
  const sandboxSockets = serveSandboxSockets(kernel, { findSandbox });
  const audit = installAudit(kernel, { tallies, reports, spend, agents });
  serveHistory(kernel, { audit, store, inbox });
  installRedeploys(kernel, { store, agents, hosts, placement });
  serveLog(kernel);
  serveLogSearch(kernel);
  const grantRows = createGrantRows({ store, agents, checkName });
  serveConfig(kernel, { store, agents, grantRows });
  serveModels(kernel, { store, agents, vault, providerKeys, catalogues, pricing, hostFetch, failover });
  serveMcpServers(kernel, { store, agents, logins, mcpHealth });
  serveAgents(kernel, { agents, placement, specs, launches, dispatch, bookings, pauses, children, findSandbox });
  serveFiles(kernel, { findSandbox });
  serveWorkspaces(kernel, { agents, folders, specs, isolations });
  serveMemory(kernel, { notes, findSandbox });
  keepScreenshots(kernel, { reports, turns });
  serveGrants(kernel, { agents });
  serveLife(kernel, {
    store,
    agents,
    hosts,
    links,
    placement,
    launches,
    conversations,
    inbox,
    dispatch,
    removal,
    children,
  });
  serveRenames(kernel, { agents, placement, holds, turns, renames });
  serveHosts(kernel, { hosts, links, placement, turns });
  serveEnrolment(kernel, { hosts, links, placement, turns });
  serveMoves(kernel, { agents, hosts, links, placement, holds, staleVolumes, moves });
  serveEvents(kernel, { agents, inbox, eventViews });
  serveControls(kernel, { agents, inbox, dispatch, pauses, eventViews });
  serveTraces(kernel, { inbox, eventViews, outboxViews });
  serveCases(kernel, { agents, inbox, ledger, eventViews });
  serveExposure(kernel, { store, agents });
  const listWays = serveChannelHealth(kernel, { outbox, store, channels, outboxViews });
  serveNeeds(kernel, {
    agents,
    hosts,
    links,
    placement,
    queues,
    dispatch,
    pauses,
    ledger,
    caps,
    channels,
    eventViews,
    outboxViews,
    listWays,
  });
  serveTranscripts(kernel, { agents, inbox, eventViews });
  const rehearsals = createRehearsals(kernel, {
    agents,
    vault,
    placement,
    conversations,
    inbox,
    shadow,
    dispatch,
    caps,
    removal,
  });
  const plan = createPlanner(kernel, {
    store,
    agents,
    providerKeys,
    catalogues,
    placement,
    holds,
    ledger,
    caps,
    eventViews,
  });
  serveRehearsals(kernel, { vault, shadow, dispatch, ledger, removal, audit, eventViews, rehearsals, plan });
  serveCaught(kernel, { agents, shadow });
  serveApprovals(kernel, { approvals });
  serveSpend(kernel, { store, agents, ledger, caps });
  serveReport(kernel, { notices, agents, ledger });
  serveBackup(kernel, { agents, links, placement, holds });
  serveRestoredFiles(kernel, { agents, hosts, links, placement, holds, staleVolumes, specs, moves });

  return {
    ...kernel,
    notices,
    store,
    agents,
    vault,
    hosts,
    reports,
    links,
    placement,
    holds,
    logins,
    specs,
    launches,
    inbox,
    approvals,
    turns,
    shadow,
    tools,
    dispatch,
    cliAsks,
    caps,
    spend,
    failover,
    pauses,
    deferrals,
    turnCap,
    removal,
    children,
    results,
    isolations,
    mcpHealth,
    channels,
    feed,
    folders,
    sandboxSockets,
    audit,
    rehearsals,
    restore,
    renames,
    previewEffects: createEffects(kernel, { agents, placement, renames }),
    readGauges: () => readGauges({ ...kernel, agents, hosts, links, ledger }),
  };
}
