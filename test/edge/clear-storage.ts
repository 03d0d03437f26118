// Making a home's tables takes longer than most tests do. So between tests the usual home is emptied, and keeps its
// tables. After a test that had other homes or changed the tables, everything is deleted.
import { abortAllDurableObjects, reset, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { file } from "../../edge/file.ts";

const USUAL_HOME = "default";
/** The runtime's own tables begin with an underscore. */
const OURS = "FROM sqlite_master WHERE name NOT GLOB '_*'";

let newShape: string | undefined;

const inUsualHome = <T>(work: (storage: DurableObjectStorage) => T) =>
  runInDurableObject(env.ROOST_HOMES.getByName(USUAL_HOME), (_, { storage }) => work(storage));

const shapeOf = ({ sql }: DurableObjectStorage) =>
  JSON.stringify([`SELECT sql ${OURS}`, "SELECT * FROM migrations"].map((query) => sql.exec(query).toArray()));

async function emptyIfUnchanged(storage: DurableObjectStorage): Promise<boolean> {
  if (shapeOf(storage) !== newShape) return false;
  const { sql, kv } = storage;
  const tables = sql.exec(`SELECT name ${OURS} AND type = 'table' AND name != 'migrations'`).toArray();
  const filled = () => tables.filter(({ name }) => sql.exec(`SELECT 1 FROM "${name}" LIMIT 1`).toArray().length > 0);
  // A trigger may fill one table as another is emptied.
  for (let left = filled(); left.length > 0; left = filled())
    for (const { name } of left) sql.exec(`DELETE FROM "${name}"`);
  for (const [key] of [...kv.list()]) kv.delete(key);
  await storage.deleteAlarm();
  return true;
}

/** Call it once the homes have started, and before the test has done anything to them. */
export async function noteNewShape(homes: Set<string>): Promise<void> {
  if (homes.has(USUAL_HOME)) newShape ??= await inUsualHome(shapeOf);
}

export async function clearStorage(homes: Set<string>): Promise<void> {
  if (homes.size > 1 || !homes.has(USUAL_HOME)) return reset();
  const { config } = file;
  // With no config a home cannot open, so none of its work writes a row meanwhile.
  file.config = undefined;
  try {
    await abortAllDurableObjects();
    await runInDurableObject(env.ROOST_PLANE.getByName("plane"), (_, { storage }) => storage.deleteAll());
    await ((await inUsualHome(emptyIfUnchanged)) ? abortAllDurableObjects() : reset());
  } finally {
    file.config = config;
  }
}
