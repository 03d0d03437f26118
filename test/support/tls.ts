// A CA for the servers that tests start. A host-agent trusts it through NODE_EXTRA_CA_CERTS=caFile.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { getCACertificates, setDefaultCACertificates } from "node:tls";
import { type Authority, generateAuthority, loadAuthority } from "../../host-agent/proxy/authority.ts";

export interface TestCa extends Authority {
  caFile: string;
  /** What NODE_EXTRA_CA_CERTS does, for a process that has started already. */
  trustHere(): void;
}

/** It issues each certificate once, so tests that share it do not each pay for theirs. */
export async function createAuthority(): Promise<Authority> {
  const { certificate, issue } = await loadAuthority(await generateAuthority());
  const issued = new Map<string, ReturnType<Authority["issue"]>>();
  return {
    certificate,
    issue(hosts) {
      if (!issued.has(hosts.join())) issued.set(hosts.join(), issue(hosts));
      return issued.get(hosts.join());
    },
  };
}

export async function createTestCa(dir: string, shared?: Authority): Promise<TestCa> {
  const authority = shared ?? (await createAuthority());
  const caFile = join(dir, `test-ca-${crypto.randomUUID()}.pem`);
  await writeFile(caFile, authority.certificate);
  return {
    ...authority,
    caFile,
    trustHere: () => setDefaultCACertificates([...getCACertificates(), authority.certificate]),
  };
}
