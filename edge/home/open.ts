import type { HomeHalf } from "../channels/channel.ts";
import type { KernelOptions } from "../kernel/kernel.ts";
import { createHome, type Home } from "./home.ts";
import { setSteps } from "./steps.ts";

/** One transaction, so that data from a newer Roost is refused with no other module migrated. */
export function openHome(options: KernelOptions, halves: HomeHalf[]): Home {
  return options.state.storage.transactionSync(() => {
    const home = createHome(options, halves);
    setSteps(home);
    home.db.refuseUnknownModules();
    home.renames.followFile();
    return home;
  });
}
