// Every chat service, by the `kind` of its entries in the file.
import type { ChannelConfig } from "../../../core/config/types.ts";
import { slack } from "../slack/service.ts";
import { telegram } from "../telegram/service.ts";

export const SERVICES = { slack, telegram };

export type ChatConfig = Extract<ChannelConfig, { kind: keyof typeof SERVICES }>;

export const isChat = (channel: ChannelConfig): channel is ChatConfig => Object.hasOwn(SERVICES, channel.kind);
