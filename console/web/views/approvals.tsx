// Only a press on a card's own button answers it. A list has links and no buttons, so a new arrival
// can never slide under a finger.

import { type ReactNode, useId } from "react";
import { Link } from "wouter";
import type { ApprovalView } from "../../../core/api/approvals.ts";
import { api } from "../../../core/api/index.ts";
import { draftIn } from "../../../core/mail/draft.ts";
import { questionOf } from "../../../core/questions.ts";
import { visible } from "../../../core/visible.ts";
import { count } from "../../../core/words.ts";
import { ApiError } from "../../client/client.ts";
import { withWholeBody } from "../../shared/approval-body.ts";
import { duration } from "../../shared/format.ts";
import { useDraft } from "../data/drafts.ts";
import { approvalPath, pathTo } from "../data/paths.ts";
import { useQuery } from "../data/query.ts";
import { useHomes, useSession } from "../data/session.ts";
import { Action } from "../ui/action.tsx";
import { Download } from "../ui/download.tsx";
import { List, Loaded, Row } from "../ui/list.tsx";
import { Badge, joined, Time, Verbatim } from "../ui/marks.tsx";
import { Page, Section } from "../ui/page.tsx";
import { DraftReview } from "./draft.tsx";
import { QuestionForm } from "./question.tsx";

const RECENT = 50;

export function ApprovalRow({ approval }: { approval: ApprovalView }): ReactNode {
  const { id, title, state, agentId, kind, decidedBy, decidedAt, createdAt } = approval;
  return (
    <Row title={visible(title)} href={approvalPath(id)} detail={joined(agentId, kind, decidedBy && `by ${decidedBy}`)}>
      <Time at={decidedAt ?? createdAt} />
      <Badge text={state} />
    </Row>
  );
}

function DecisionButtons({ home, id, after }: { home: string; id: string; after(): void }): ReactNode {
  const { client, may } = useSession();
  const [note, setNote] = useDraft(`note ${id}`);
  const noteId = useId();
  if (!may("approver")) return <p className="quiet">Answering needs the approver role. Ask the owner for a token.</p>;
  const decide = (decision: "approve" | "deny"): Promise<unknown> =>
    client.call(api.decideApproval, { home, approval: id, decision, note: note.trim() || undefined });
  return (
    <>
      <div className="field">
        <label htmlFor={noteId}>
          Note <span className="quiet">(optional)</span>
        </label>
        <input id={noteId} maxLength={1000} value={note} onChange={({ target }) => setNote(target.value)} />
      </div>
      <div className="verdicts">
        <Action label="Deny" needs="approver" className="danger" run={() => decide("deny")} after={after} />
        <Action label="Allow" needs="approver" className="primary" run={() => decide("approve")} after={after} />
      </div>
    </>
  );
}

function BodyDownload({ home, id, bytes }: { home: string; id: string; bytes: number }): ReactNode {
  return (
    <p className="callout">
      Only the start of the body is shown, and a yes covers all of it.{" "}
      <Download operation={api.readApprovalBody} input={{ home, approval: id }} name={`${id}.body`}>
        Download all {bytes} bytes
      </Download>
    </p>
  );
}

export function ApprovalCard({
  home,
  approval,
  after,
}: {
  home: string;
  approval: ApprovalView;
  after(): void;
}): ReactNode {
  const { id, agentId, turnId, state, title, details, expiresAt, decidedBy, note } = approval;
  const question = questionOf(approval);
  const answering = question ? (
    <QuestionForm home={home} id={id} choices={question.choices} after={after} />
  ) : (
    <DecisionButtons home={home} id={id} after={after} />
  );
  const { may } = useSession();
  const draft = state === "pending" && may("approver") ? draftIn(approval) : undefined;
  const outcome = `${state.replace(/^./, (first) => first.toUpperCase())}${decidedBy ? ` by ${decidedBy}` : ""}`;
  return (
    <article className="card padded">
      <div className="line quiet">
        <Badge text={state} />
        <Link href={pathTo(home, "agents", agentId)}>{agentId}</Link>
        {turnId && <Link href={pathTo(home, "turns", turnId)}>its turn</Link>}
        <Time at={approval.createdAt} />
        {state === "pending" && <span>denied in {duration(expiresAt - Date.now())} if unanswered</span>}
      </div>
      <h2>{visible(title)}</h2>
      {draft ? (
        <DraftReview key={id} home={home} approval={approval} draft={draft} after={after} />
      ) : (
        <>
          <dl className="facts">
            {details.map(({ label, value }) => (
              <div key={label + value}>
                <dt>{visible(label)}</dt>
                <dd>
                  <Verbatim text={visible(value)} />
                </dd>
              </div>
            ))}
          </dl>
          {state === "pending" && approval.bodyBytes && <BodyDownload home={home} id={id} bytes={approval.bodyBytes} />}
          {state === "pending" ? (
            answering
          ) : (
            <p className={state === "approved" ? "callout good" : "callout"} role="status">
              {note ? `${outcome}: ${note}` : `${outcome}.`}
            </p>
          )}
        </>
      )}
    </article>
  );
}

export function ApprovalPage({ id }: { id: string }): ReactNode {
  const { client } = useSession();
  const homes = useHomes();
  // A notice's link does not name the home.
  const query = useQuery(id, async () => {
    for (const { id: home } of homes) {
      const approval = await client.call(api.getApproval, { home, approval: id }).catch((error: unknown) => {
        if (!(error instanceof ApiError && error.status === 404)) throw error;
      });
      if (approval) return { home, approval: await withWholeBody(client, home, approval) };
    }
    throw new Error("There is no such approval in your homes. It may be past its retention.");
  });
  const others = homes.flatMap(({ approvals }) => approvals).filter((approval) => approval.id !== id);
  return (
    <Page title="Approval" up={{ href: "/approvals", label: "Approvals" }} className="narrow">
      <Loaded query={query}>{(found) => <ApprovalCard {...found} after={query.reload} />}</Loaded>
      {others[0] && (
        <Link className="button more" href={approvalPath(others[0].id)}>
          Next ({count(others.length, "more approval")})
        </Link>
      )}
    </Page>
  );
}

export function Approvals(): ReactNode {
  const { client } = useSession();
  const homes = useHomes();
  const past = useQuery("approvals", async () => {
    const lists = homes.map(({ id }) => client.all(api.listApprovals, { home: id, state: "all" }, RECENT));
    const ended = (await Promise.all(lists)).flat().filter(({ state }) => state !== "pending");
    return ended.sort((a, b) => b.createdAt - a.createdAt);
  });
  const row = (approval: ApprovalView): ReactNode => <ApprovalRow key={approval.id} approval={approval} />;
  return (
    <Page
      title="Approvals"
      lead="An agent waits on each of these. Open one to see exactly what approving it would allow."
    >
      <Section title="Waiting">
        <List
          items={homes.flatMap(({ approvals }) => approvals)}
          empty="Nothing waits. To be asked before a request goes out, give its grant `effect: ask`."
        >
          {row}
        </List>
      </Section>
      <Section title="Recent">
        <Loaded query={past}>
          {(items) => (
            <List items={items} empty="Approvals show here once they are answered.">
              {row}
            </List>
          )}
        </Loaded>
      </Section>
    </Page>
  );
}
