// Codex, through `codex app-server`. A session is one of its threads, and a turn ends at `turn/completed`.
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { messageOf } from "../../../core/errors.ts";
import type { CliQuestion } from "../../../core/protocol/ask.ts";
import { VERSION } from "../../../core/version.ts";
import { readToolItem, type ToolItem } from "./codex-items.ts";
import { changedOrders, prepareCodex, threadSettings } from "./codex-setup.ts";
import type { Driver } from "./driver.ts";
import { type Call, startJsonRpc } from "./json-rpc.ts";
import { questionOf } from "./question.ts";
import { bookmarkOf, discard, MCP_START_MS, sessionFileOf, writeAfresh } from "./setup.ts";
import { modelFailure, type OpenTurn, warmSession } from "./warm.ts";

const threadSchema = z.object({ thread: z.object({ id: z.string() }) });
const messageSchema = z.object({ type: z.literal("agentMessage"), text: z.string() });
const inThread = z.object({ threadId: z.string() });
const turnSchema = z.object({ id: z.string(), status: z.string(), error: z.object({ message: z.string() }).nullish() });

/** The notifications that matter here. Any other is only a sign of life. */
const notificationSchema = z.discriminatedUnion("method", [
  z.object({ method: z.literal("item/agentMessage/delta"), params: inThread.extend({ delta: z.string() }) }),
  z.object({ method: z.literal(["item/started", "item/completed"]), params: inThread.extend({ item: z.unknown() }) }),
  z.object({ method: z.literal(["turn/started", "turn/completed"]), params: inThread.extend({ turn: turnSchema }) }),
]);

const inTurn = inThread.extend({ turnId: z.string() });
const approvalSchema = z.discriminatedUnion("method", [
  z.object({
    method: z.literal("item/commandExecution/requestApproval"),
    params: inTurn.extend({ command: z.string(), cwd: z.string().nullish() }),
  }),
  z.object({ method: z.literal("item/fileChange/requestApproval"), params: inTurn.extend({ itemId: z.string() }) }),
  z.object({
    method: z.literal("mcpServer/elicitation/request"),
    params: inTurn.extend({
      message: z.string(),
      _meta: z.object({ codex_approval_kind: z.literal("mcp_tool_call"), tool_params: z.unknown().optional() }),
    }),
  }),
]);

const serverSchema = z.object({
  method: z.literal("mcpServer/startupStatus/updated"),
  params: z.object({ name: z.string(), status: z.enum(["ready", "failed"]) }),
});

/** Codex fails a turn whose answer was cut. The runner has it continued, as with the other CLIs. */
const CUT = /Incomplete response returned, reason: max_output_tokens/;

const textInput = (text: string): object[] => [{ type: "text", text, text_elements: [] }];

/** Holds the orders that a thread had at its last answer, or nothing if it has been given others since. */
const ordersFileOf = (sessionId: string): string => sessionFileOf(sessionId, "codex.orders");

export const driver: Driver = (start) => {
  const settings = threadSettings(start);
  const running = new Map<string, ToolItem>();
  const starting = new Set(start.mcp.map(({ name }) => name));
  const started = Promise.withResolvers<void>();
  let threadId: string | undefined;
  let turnId: string | undefined;
  let answer = "";
  const ordersFile = ordersFileOf(start.sessionId);

  function showItem({ io }: OpenTurn, tool: ToolItem, ended: boolean): void {
    const { id: callId, name, input, output, failed } = tool;
    if (!running.has(callId)) {
      answer = "";
      io.output({ type: "tool", callId, name, input: JSON.stringify(input) });
    }
    running.set(callId, tool);
    if (ended && running.delete(callId)) io.output({ type: "toolResult", callId, output, failed });
  }

  /** An interrupted turn leaves its commands running. */
  function endCommands(): Promise<unknown> {
    return codex.request("thread/backgroundTerminals/clean", { threadId }).catch(codex.process.close);
  }

  function follow(turn: OpenTurn, { method, params }: z.infer<typeof notificationSchema>): void {
    const tool = "item" in params && readToolItem(params.item);
    if (tool) showItem(turn, tool, method === "item/completed");
    // A subagent's thread shows its tools, and nothing else.
    else if (params.threadId !== threadId) return;
    else if ("delta" in params) turn.io.output({ type: "text", text: params.delta });
    else if ("item" in params) answer = messageSchema.safeParse(params.item).data?.text ?? answer;
    else if (method === "turn/started") {
      turnId = params.turn.id;
      turn.io.begin(turnId);
    } else if (params.turn.status === "completed" || CUT.test(params.turn.error?.message ?? "")) {
      writeAfresh(ordersFile, start.system);
      turn.resolve(answer);
    } else if (params.turn.status === "interrupted")
      void endCommands().then(() => turn.reject(new Error("Codex was interrupted")));
    else turn.reject(modelFailure(params.turn.error?.message ?? params.turn.status));
  }

  function questionIn({ params }: z.infer<typeof approvalSchema>): CliQuestion {
    if ("command" in params) return questionOf("shell", { command: params.command, cwd: params.cwd ?? undefined });
    if ("message" in params) return questionOf(params.message, params._meta.tool_params ?? {});
    const edit = running.get(params.itemId);
    if (!edit) throw new Error("an edit cannot be approved before it is shown");
    return questionOf(edit.name, edit.input);
  }

  async function onRequest(call: Call): Promise<object | undefined> {
    const asked = approvalSchema.safeParse(call).data;
    if (!asked || !session.turn) return undefined;
    const decision = await session.turn.io.ask(questionIn(asked));
    if (!decision.allowed) {
      // A refusal has no room for a reason, so that goes in as a message, ahead of the model's next call.
      const note = { threadId: asked.params.threadId, expectedTurnId: asked.params.turnId };
      await codex.request("turn/steer", { ...note, input: textInput(decision.reason) }).catch(() => undefined);
    }
    const word = decision.allowed ? "accept" : "decline";
    return "message" in asked.params ? { action: word, content: null, _meta: null } : { decision: word };
  }

  const codex = startJsonRpc(prepareCodex(start), {
    onRequest,
    onNotification(call) {
      session.turn?.io.touch();
      const server = serverSchema.safeParse(call).data?.params;
      if (server?.status === "failed") session.retire();
      if (server && starting.delete(server.name) && starting.size === 0) started.resolve();
      const notification = notificationSchema.safeParse(call).data;
      if (session.turn && notification) follow(session.turn, notification);
    },
  });

  async function openThread(): Promise<void> {
    const clientInfo = { name: "roost", title: "Roost", version: VERSION };
    await codex.request("initialize", { clientInfo, capabilities: { experimentalApi: true } });
    codex.notify("initialized", {});
    const bookmark = bookmarkOf(start);
    const resumed =
      bookmark.id &&
      (await codex
        .request("thread/resume", { ...settings, threadId: bookmark.id, excludeTurns: true })
        .catch((error) => {
          // A thread is on disk only from its first turn.
          if (!messageOf(error).includes("no rollout found")) throw error;
        }));
    threadId = threadSchema.parse(resumed || (await codex.request("thread/start", settings))).thread.id;
    bookmark.save(threadId);
    // A turn that it cannot find never reached its history.
    if (resumed && start.rewindTo)
      await codex.request("thread/revert", { threadId, beforeTurnId: start.rewindTo }).catch(() => undefined);
    if (resumed && !(existsSync(ordersFile) && readFileSync(ordersFile, "utf8") === start.system)) {
      discard(ordersFile);
      await codex.request("thread/inject_items", { threadId, items: [changedOrders(start)] });
    }
    // Codex would begin without the tools of a server that is still starting.
    if (starting.size > 0) await Promise.race([started.promise, sleep(MCP_START_MS)]);
    if (starting.size > 0) session.retire();
  }

  const session = warmSession(codex.process, {
    open: openThread,
    async begin(text) {
      answer = "";
      turnId = undefined;
      await codex.request("turn/start", { threadId, input: textInput(text) });
    },
    async deleteSession(sessionId) {
      const { id } = bookmarkOf({ ...start, sessionId });
      discard(ordersFileOf(sessionId));
      // The agent may have deleted it.
      if (id) await codex.request("thread/delete", { threadId: id }).catch(() => undefined);
    },
    cancel: () => void codex.request("turn/interrupt", { threadId, turnId }).catch(() => undefined),
  });
  return session;
};
