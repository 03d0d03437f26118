// A link for a proxy that is tested with no edge behind it.
import { EventEmitter } from "node:events";
import type { HomeLink } from "../../host-agent/proxy/home.ts";

/** It admits every model request and leaves every approval pending, unless `answers` is changed. */
export function standInHome() {
  const calls: { method: string; params }[] = [];
  const answers: Record<string, (params, options) => unknown> = {
    "spend.reserve": () => ({ admitted: true }),
    "git.own": () => [],
    "github.opened": () => false,
    "request.ask": () => ({ answer: "pending", approvalId: "apr_1" }),
  };
  const connect = () => ({
    async call(method, params, options) {
      calls.push({ method, params });
      return answers[method](params, options);
    },
  });
  let peer = connect();
  const events = new EventEmitter().setMaxListeners(0);
  return {
    calls,
    answers,
    link: { events, home: () => peer } as HomeLink,
    down() {
      peer = undefined;
    },
    up() {
      peer = connect();
      events.emit("up");
    },
  };
}
