import type { Command } from "commander";
import { jsonOption } from "../cli/options.ts";
import type { InstallOptions, UnitOptions } from "../plane/service.ts";
import { withUpOptions } from "./up.ts";

const withUnitOptions = (command: Command): Command =>
  command
    .option("--name <name>", "the unit's name, if a machine has several planes (default: roost)")
    .option("--user", "use a systemd user unit, which is the default for anyone but root")
    .addOption(jsonOption());

export function service(program: Command): void {
  const group = program.command("service").description("run `roost up` under systemd");
  withUnitOptions(withUpOptions(group.command("install")))
    .description("write a unit that runs `roost up` with these options, and start it")
    .option("--print", "print the unit, and install nothing")
    .action(async (options: InstallOptions) => (await import("../plane/service.ts")).installService(options));
  withUnitOptions(group.command("uninstall"))
    .description("stop the plane and remove its unit, and keep its state")
    .option("--config <file>", "refuse unless this is the config that the unit runs")
    .action(async (options: UnitOptions) => (await import("../plane/service.ts")).uninstallService(options));
}
