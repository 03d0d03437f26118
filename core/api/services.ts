// Models, keys and MCP servers. They are added and removed as rows of the store. No answer holds a key or a token.
import * as z from "zod";
import { inHome, operation } from "./operation.ts";

export const OAUTH_CALLBACK_PATH = "/oauth/callback";
export const MAX_LOGIN_SECONDS = 600;

/** USD per million tokens. Absent when Roost does not know it. */
const price = z.object({ input: z.number(), output: z.number() }).optional();
const keySource = z.enum(["environment", "host", "console", "missing"]);
export type KeySource = z.infer<typeof keySource>;

export const offerSchema = z.object({ model: z.string(), name: z.string().optional(), price });
export type Offer = z.infer<typeof offerSchema>;

const modelCheckSchema = z.object({
  state: z.enum(["ok", "warn", "fail"]),
  /** Reads on from the model's name. */
  detail: z.string(),
  fix: z.string().optional(),
});
export type ModelCheck = z.infer<typeof modelCheckSchema>;

export const serverViewSchema = z.object({
  id: z.string(),
  /** Its URL, or its command line. */
  address: z.string(),
  holders: z.array(z.string()),
  health: z.enum(["unchecked", "up", "down", "needs_login"]),
  problem: z.string().optional(),
  /** As of the last check that it answered. */
  tools: z.array(z.string()),
  checkedAt: z.number().optional(),
  loggedInAt: z.number().optional(),
});
export type ServerView = z.infer<typeof serverViewSchema>;

const ofServer = inHome.extend({ server: z.string() });

export const servicesApi = {
  listKeys: operation({
    method: "GET",
    path: "/homes/:home/keys",
    role: "viewer",
    summary: "The providers that the console takes a key for, and where each one's key is. Never a key itself",
    input: inHome,
    output: z.object({
      items: z.array(z.object({ provider: z.string(), keyEnv: z.string(), origin: z.string(), source: keySource })),
    }),
  }),
  setKey: operation({
    method: "PUT",
    path: "/homes/:home/keys/:provider",
    role: "operator",
    summary: "Keeps a provider's key, encrypted, and asks for its catalogue. A key that it rejects is not kept",
    input: inHome.extend({ provider: z.string(), key: z.string().max(8000) }),
    output: z.object({
      provider: z.string(),
      offers: z.array(offerSchema),
      /** Why the provider could not be asked, if it could not. */
      unchecked: z.string().optional(),
      /** Why it may not be the key that is used. */
      overruled: z.string().optional(),
    }),
  }),
  listModels: operation({
    method: "GET",
    path: "/homes/:home/models",
    role: "viewer",
    summary: "The models, their prices, and who uses each",
    input: inHome,
    output: z.object({
      items: z.array(
        z.object({
          id: z.string(),
          provider: z.string(),
          model: z.string(),
          price,
          /** Absent for an endpoint that needs no key. */
          key: keySource.optional(),
          agents: z.array(z.string()),
          problem: z.string().optional(),
        }),
      ),
    }),
  }),
  checkModel: operation({
    method: "POST",
    path: "/homes/:home/models/check",
    role: "operator",
    summary: "Makes one tiny real call to a model, from one of the home's hosts. No agent is charged for it",
    input: inHome.extend({ id: z.string() }),
    output: modelCheckSchema,
  }),
  fetchCatalogue: operation({
    method: "POST",
    path: "/homes/:home/catalogues/:provider",
    role: "operator",
    summary: "Asks a provider which models it offers",
    input: inHome.extend({ provider: z.string() }),
    output: z.object({ items: z.array(offerSchema) }),
  }),
  listServers: operation({
    method: "GET",
    path: "/homes/:home/mcp",
    role: "viewer",
    summary: "The MCP servers: each server's holders, tools and health",
    input: inHome,
    output: z.object({ items: z.array(serverViewSchema) }),
  }),
  checkServer: operation({
    method: "POST",
    path: "/homes/:home/mcp/:server/check",
    role: "operator",
    summary: "Asks a server for its tools now. A stdio server is run in the sandbox of an agent that has it",
    input: ofServer,
    output: serverViewSchema,
  }),
  startLogin: operation({
    method: "POST",
    path: "/homes/:home/mcp/:server/login",
    role: "operator",
    summary: "Begins an OAuth login, and gives the address at which a person completes it",
    input: ofServer.extend({
      /** Where the person's browser reaches this plane. Default: where this request did. */
      planeUrl: z.url({ protocol: /^https?$/ }).optional(),
      /** For an authorization server that does not register clients itself. */
      clientId: z.string().max(1000).optional(),
      clientSecret: z.string().max(4000).optional(),
      scope: z.string().max(2000).optional(),
      /** How long the person has. */
      timeoutSeconds: z.number().int().min(1).max(MAX_LOGIN_SECONDS).optional(),
    }),
    output: z.object({ url: z.string(), expiresAt: z.number() }),
  }),
  awaitLogin: operation({
    method: "GET",
    path: "/homes/:home/mcp/:server/login",
    role: "viewer",
    summary: "How the last login went, after waiting a little for one that is under way",
    input: ofServer,
    output: z.object({ state: z.enum(["waiting", "done", "failed"]), problem: z.string().optional() }),
  }),
};
