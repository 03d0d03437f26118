import { expect, test } from "vitest";
import { loadConfig } from "../../../core/config/load.ts";
import { givesPassword } from "../../../core/config/source/redact.ts";

test.each([
  "pg-mcp postgres://app:hunter2@db.example.com/shop",
  "redis-mcp redis://:hunter2@cache:6379",
  "db-mcp --password hunter2",
  "db-mcp --db-pass=hunter2",
  'db-mcp --connect "Server=db;User Id=sa;Password=hunter2"',
  'remote --header "Authorization: Bearer hunter2"',
  "remote https://mcp.example.com/?api_key=hunter2",
  "remote -u app:hunter2",
  "remote --auth app:hunter2",
  "DSN=app:hunter2@tcp(db:3306)/shop",
  'db-mcp --config {"password": "hunter2"}',
  "PGPASSWORD=hunter2",
  "MODE=fast, MYSQL_PWD=1234",
  "SLACK_TOKEN=hunter2",
])("%s gives a password", (text) => expect(givesPassword(text)).toBe(true));

test.each([
  "npx -y @example/server@1.2.3 /home/agent/workspace",
  "pg-mcp postgres://app@db.example.com:5432/shop",
  "db-mcp --password-file /run/password --bypass cache --sort-key name",
  "db-mcp --no-password --verbose",
  "sh -c 'db-mcp --password $DB_PASSWORD'",
  "GOOGLE_CREDENTIALS=key.json, MAX_TOKENS=4096, USE_TOKEN=true",
])("%s gives none", (text) => expect(givesPassword(text)).toBe(false));

test.each(["args: [--password, hunter2]", "args: ['postgres://app:hunter2@db/shop']", "env: { PGPASSWORD: hunter2 }"])(
  "the file refuses a server with %s, and does not repeat it",
  (keys) => {
    const loaded = loadConfig(`mcp:\n  - id: db\n    command: db-mcp\n    ${keys}\n`);
    expect(loaded.errors).toMatchObject([{ message: expect.stringContaining("envFrom") }]);
    expect(JSON.stringify(loaded.errors)).not.toContain("hunter2");
  },
);
