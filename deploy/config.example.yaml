# yaml-language-server: $schema=./config.schema.json
#
# Every key that Roost reads, with the reason to set it. All of them are optional: an ordinary file has only
# models, defaults, agents and hooks. The reference is docs/reference/config.md.
#
# No secret goes in this file. It names environment variables, so it can be committed and reviewed.

stateDir: /var/lib/roost # Keep it short: sandboxes' sockets live below it.
deployment: acme # Labels containers and volumes, so that two planes can share a Docker engine.
webhookPort: 8787
publicUrl: https://roost.example.com # Where notices link to, when a proxy or a domain of yours stands in front.
turnIdleMs: 600000 # A turn that is silent for this long is stuck.
# image: acme/sandbox:3 # In place of Roost's own, when every agent needs more tools.

# true skips the CLIs' own prompts, since the sandbox and the grants are the boundary.
# An agent can tighten it, and none can loosen it.
yolo: true

models:
  # A known provider brings its host, its key's variable and its header.
  - id: sonnet
    provider: anthropic
    model: claude-sonnet-5-5
    headers: { anthropic-workspace-id: wrkspc_example } # Only for a key that belongs to no one workspace.
  - id: gpt-5 # With no `model`, the id is the provider's name for it.
    provider: openai
  # Any other provider says where its key goes. A cap needs a price.
  - id: gateway
    provider: acme
    model: acme-large
    host: llm.example.com
    keyEnv: GATEWAY_KEY
    header: x-gateway-key
    api: openai-chat
    price: { input: 2, output: 8, cacheRead: 0.2, cacheWrite: 2.5 } # USD per million tokens
  # The address is the host-agent's view, so this is a server on the Docker machine. It needs no key or price.
  - id: local
    model: qwen3:8b
    baseUrl: http://127.0.0.1:11434/v1
    contextWindow: 32768 # In tokens. Without these three, Roost asks the server.
    maxOutputTokens: 4096
    images: false

# Every agent gets these, and an agent made later gets nothing else. Review a line here as a change to all of them.
defaults:
  model: sonnet
  fallback: [gpt-5] # So that one provider's outage does not stop the work.
  limitUsd: 5 # Per agent and UTC day. The default is 10, and `none` removes the cap.
  eventLimitUsd: 2 # For one event, across days, retries and children.
  instructions: Say what you checked and what you only assumed.
  env: { TZ: UTC }
  grants:
    - id: npm
      host: packages.example.com
      methods: [GET, HEAD] # Install, but never publish.

agents:
  - id: maintainer
    description: Triages issues and opens pull requests. # What its peers see.
    instructions: Never change a public API without asking. # Added to the defaults'. The agent cannot edit it.
    cli: claude
    fallback: [] # Claude Code speaks only Anthropic's API, so the defaults' fallback is no use to it.
    limitUsd: 20
    host: [big] # Any host with this label, since builds need room.
    memoryBytes: 4g
    nanoCpus: 2000000000 # Two CPUs.
    talksTo: [researcher] # Without this it could message every agent of its home.
    mcp: [tracker]
    repos:
      - repo: acme/widgets # Clone, push to maintainer/*, and open pull requests. A person merges.
        issues: write
      - repo: acme/handbook
        push: [] # Read-only.
        tokenEnv: HANDBOOK_TOKEN
    schedules:
      - id: standup
        expression: "0 9 * * MON-FRI"
        timeZone: Europe/Berlin # Follows that clock through summer time.
        body: List the pull requests that have waited more than two days.
      - runAt: 2030-01-02T09:00:00Z
        body: Update the year in the licence.

  - id: researcher
    model: gpt-5 # Named here, so the console cannot move it.
    cli: codex
    mcp: [notes]
    grants:
      - id: web
        host: "*" # Any public host. It can send what it reads anywhere, so give it no credential.
        methods: [GET]
      - id: no-pastes
        host: "*.paste.example"
        effect: deny # Beats every other grant.
      - id: npm # The same id replaces the defaults' grant.
        host: packages.example.com
        pathPrefix: /@acme
        methods: [GET]

  - id: ops
    yolo: false # A person answers each of its CLI's prompts.
    pinned: true # Never asleep, so it answers at once.
    host: rack-1
    image: acme/ops-sandbox:7
    tools: [send_message, request_access] # It cannot start agents or search the web.
    envFrom: [SIGNING_KEY] # The real value enters the sandbox, but not a stranger's. Use it only where the proxy cannot do the job.
    grants:
      - id: deploys-read
        host: deploy.example.com
        methods: [GET]
        injection: { kind: bearer, token: { ref: DEPLOY_TOKEN } }
      - id: deploys-write
        host: deploy.example.com
        pathPrefix: /v1/releases
        methods: [POST]
        effect: ask # A person approves each release.
        injection: { kind: bearer, token: { ref: DEPLOY_TOKEN } }
      - id: metrics
        host: metrics.internal # Named exactly, so it may resolve to a private address.
        scheme: http
        port: 9090
        injection: { kind: header, name: x-api-key, value: { ref: METRICS_KEY } }
      - id: status
        host: status.example.com
        injection: { kind: query, name: api_key, value: { ref: STATUS_KEY } }
      - id: infra-git
        host: git.example.com
        pathPrefix: /acme/infra.git
        injection: { kind: basic, username: { literal: ops }, password: { ref: GIT_PASSWORD } }
        git: { push: ["ops/*"] } # The proxy refuses a push to any other branch.
      - id: pinned-client
        host: vault.example.com
        tunnel: true # For a client that pins its certificate. The proxy sees nothing inside.

  - id: tally
    cli: script
    model: local

  - id: helpdesk
    home: support
    concurrency: 8 # Customers served side by side, each in a sandbox of their own.

hooks:
  - id: ask # POST /hooks/ask
    agentId: researcher
    secretEnv: ASK_HOOK_SECRET
    trust: participant # Your own system sends it. Even so, only an operator instructs.
    replyUrl: https://app.example.com/answers
  - id: github
    agentId: maintainer
    signature: github
    secretEnv: [GITHUB_HOOK_SECRET, GITHUB_HOOK_SECRET_OLD] # Both work while you rotate.
    events: [issues.opened, "issue_comment.*"] # Filtered before anything is spent.
    where:
      repository.full_name: acme/widgets
      sender.login: { not: "acme-bot" } # Its own comments must not wake it.
    instructions: Reproduce the report, label it, and answer the author.
    conversation: issue.number # One memory for each issue.
    isolate: true # And one sandbox, so that one reporter cannot plant files for the next.
    ratePerMinute: 120
  - id: alerts
    agentId: ops
    secretEnv: ALERT_HOOK_SECRET
    signature: { kind: hmac, header: x-alert-signature, algorithm: sha256, encoding: hex, prefix: "v1=" }
    conversation: event # Each alert starts afresh.

# Homes share nothing: no message, stored key or host crosses between them.
homes:
  - id: default # Takes every agent and host that names no home.
  - id: support
    # Each of these stands in place of the top-level section, and is not merged with it.
    models:
      - { id: haiku, provider: anthropic, model: claude-haiku-4-5, keyEnv: SUPPORT_ANTHROPIC_KEY }
    defaults: { limitUsd: 10, tools: [] }
    mcp: []
    email:
      address: help@support.example.com
      senders:
        - { address: "*", trust: public, limitUsd: 0.5 } # Anyone may write, and nobody can spend much.
      forwarders: [example.com] # The support@ group relays mail here.
      carrier: { kind: smtp, urlEnv: SUPPORT_SMTP_URL }
      hold: true # A person reads each answer before it leaves.

# Leave this out and `roost up` runs everything on its own machine.
hosts:
  - id: rack-1
    ssh: roost@rack-1.example.com:22
    hostKey: SHA256:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA # From ssh-keygen -lf. Any other key is refused.
    labels: [big]
    maxAwake: 20 # As many sandboxes as its memory holds.
  - id: office
    home: support
    dialOut: true # Behind NAT, so it connects to the edge.

clis:
  script: # Reads the prompt on standard input and prints its answer.
    type: custom
    program: python3
    args: [/home/agent/tally.py]
    env: { PYTHONUNBUFFERED: "1" }

search:
  provider: brave
  keyEnv: BRAVE_API_KEY
  priceUsd: 0.005 # Charged to the agent's cap for each search.

# MCP servers. Only the agents that list a server hold it.
mcp:
  - id: notes # Runs inside the holder's sandbox.
    command: npx
    args: [-y, "@modelcontextprotocol/server-memory"]
    env: { MEMORY_FILE_PATH: /home/agent/notes.json }
  - id: tracker # Reached through the proxy, which attaches the token.
    url: https://mcp.example.com/mcp
    injection: { kind: bearer, token: { ref: TRACKER_TOKEN } }

email:
  address: agents@example.com # agents+ops@example.com and ops@example.com both reach ops.
  senders:
    - { address: owner@example.com, trust: operator }
    - { address: "*@example.com", trust: participant, agents: [researcher] }
  carrier: { kind: resend, keyEnv: RESEND_API_KEY }

# Chats in which people talk to an agent. Anyone who matches no row of `people` is ignored.
channels:
  - id: team
    kind: slack
    agentId: ops
    appTokenEnv: SLACK_APP_TOKEN # Socket Mode. For webhooks, give secretEnv instead.
    people:
      - { id: U012AB3CD, trust: operator, role: approver }
      - { id: "*", trust: participant } # Members of the workspace, and no guests.

# Where Roost asks for a person: an approval, a cap, a dead letter, a host that is down.
notify:
  - { urlEnv: SLACK_NOTICE_URL, format: slack } # The URL is itself a secret.
  - { email: owner@example.com }
