// What Roost needs of a chat service. All else about chat is the same for each of them. A failure is a ChatError.
import type { Block, Post } from "../../../core/chat/blocks.ts";
import type { Click, EarlierMessage, Incoming, Person, Place, RemoteFile, Self } from "../../../core/chat/incoming.ts";
import type { Connection } from "../../../core/chat/request.ts";
import type { Scheme } from "../../../core/hooks/scheme.ts";

export interface Profile {
  name?: string;
  /** A full member of the bot's own workspace. */
  member: boolean;
}

export interface Posted {
  messageId: string;
  /** Where it is, by the service's own ids. */
  place: Place;
  /** The thread that replies to it would be in, on a service that has those. */
  replies?: Place;
}

export interface ChatClient {
  self(): Promise<Self>;
  profile(person: Person, self: Self): Promise<Profile>;
  /** Those who are in a chat. It may name only those among `candidates`. */
  membersOf(chat: string, candidates: string[]): Promise<string[]>;
  /** A thread's messages before one, oldest first. Absent where the service does not give a bot those. */
  earlier?(place: Place, range: { after?: string; before: string }): Promise<(EarlierMessage & { id: string })[]>;
  download(file: RemoteFile): Promise<Response>;

  /** Where the service lets it, the message is marked with `key`, which its readers do not see. */
  post(place: Place, post: Post, key: string): Promise<Posted>;
  /** The bot's message or file with this key. Absent where the service does not let a bot read what it has posted. */
  find?(place: Place, wanted: { key: string; since: number }): Promise<Posted | undefined>;
  edit(place: Place, messageId: string, post: Post): Promise<void>;
  /** A service that has `find` gives the file a key, and `onKey` hears it before the file is shown. */
  upload(place: Place, file: File, onKey: (key: string) => void): Promise<void>;
  /** Shows that a message has arrived. */
  acknowledge(place: Place, messageId: string): Promise<void>;
  showStatus(place: Place, status: { messageId?: string; state: "begun" | "working" | "ended" }): Promise<void>;
  /** Answers a click so that only its person sees it. With no text, it only says that the click arrived. */
  answerClick(click: Click, text?: string): Promise<void>;
}

export interface WebhookFormat {
  scheme: Pick<Scheme, "encoding" | "claim">;
  /** A response is for a service that only tests the address. */
  read(body: string): Incoming | Response | undefined;
}

export interface ChatService {
  webhook: WebhookFormat;
  /** For people: "Slack". */
  name: string;
  /** Whether every message in a thread that the agent is in is for the agent. */
  followsThreads: boolean;
  /** How soon a status must be shown again before it fades. */
  statusLastsMs: number;
  /** The place that a `to` in the file names. */
  placeOf(to: string): Place;
  /** The time to leave between two posts. */
  gapMs(chat: string): number;
  /** Into as many messages as it takes. */
  split(blocks: Block[]): Block[][];
  connect(connection: Connection): ChatClient;
}
