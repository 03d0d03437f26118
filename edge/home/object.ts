// The Durable Object of one home. It only hands what the runtime delivers to the home's modules.

import { DurableObject } from "cloudflare:workers";
import type { Effects, HomeOutline } from "../../core/api/changes.ts";
import type { Sample } from "../admin/gauges.ts";
import { loadHomeHalves } from "../channels/index.ts";
import type { Env, HomeMethods } from "../env.ts";
import { file } from "../file.ts";
import type { Callback, Finished } from "../fleet/mcp/logins.ts";
import type { Home } from "./home.ts";

export class HomeObject extends DurableObject<Env> implements HomeMethods {
  #open: (() => Home) | undefined;
  #home: Home | undefined;

  constructor(state: DurableObjectState, env: Env) {
    super(state, env);
    if (!state.id.name) throw new Error("a home is reached by its name");
    const options = { homeId: state.id.name, state, env, file, now: () => Date.now() };
    // Imported only now, since most isolates check requests and never hold a home.
    state.blockConcurrencyWhile(async () => {
      const [{ openHome }, halves] = await Promise.all([import("./open.ts"), loadHomeHalves()]);
      this.#open = () => openHome(options, halves);
      // Here, so that what the modules do before serving is done in time. A failure comes again at the first call.
      await Promise.try(() => this.home).catch(() => undefined);
    });
  }

  get home(): Home {
    if (!this.#open) throw new Error("the home was called before its code was loaded");
    this.#home ??= this.#open();
    return this.#home;
  }

  confirmFile(address?: string): string {
    return this.home.confirmFile(address);
  }

  previewEffects(next: HomeOutline | undefined): Effects {
    return this.home.previewEffects(next);
  }

  callChannel(channel: string, method: string, args: unknown[]): unknown {
    return this.home.channels.call(channel, method, args);
  }

  finishLogin(callback: Callback): Promise<Finished | undefined> {
    return this.home.logins.finish(callback);
  }

  closeFeeds(tokenId: string): void {
    this.home.feed.closeFor(tokenId);
    this.home.sandboxSockets.closeFor(tokenId);
  }

  readGauges(): Sample[] {
    return this.home.readGauges();
  }

  override fetch(request: Request): Response | Promise<Response> {
    return this.home.routes.app.fetch(request);
  }

  override alarm(): Promise<void> {
    return this.home.timers.fire();
  }

  override webSocketMessage(socket: WebSocket, message: string | ArrayBuffer): void {
    this.home.sockets.message(socket, message);
  }

  override webSocketClose(socket: WebSocket, _code: number, reason: string): void {
    this.home.sockets.closed(socket, reason);
  }

  override webSocketError(socket: WebSocket): void {
    this.home.sockets.closed(socket, "");
  }
}
