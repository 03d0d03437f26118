// If one of these fails after a change to packages.ts, run scripts/lock-clis.ts.
import { describe, expect, test } from "vitest";
import locks from "../../../host-agent/clis/locks.json" with { type: "json" };
import { HOST_PACKAGES } from "../../../host-agent/clis/packages.ts";

describe.each(Object.entries(HOST_PACKAGES))("the lock of %s", (type, { name, version }) => {
  const { "": asked, ...packages } = locks[type].packages;

  test("is of the version that Roost names", () => {
    expect(asked.dependencies).toEqual({ [name]: version });
    expect(packages[`node_modules/${name}`].version).toBe(version);
  });

  test("has a checksum for every package, and names no registry", () => {
    const loose = Object.entries(packages).filter(
      ([, each]) => !each.integrity?.startsWith("sha512-") || each.resolved,
    );
    expect(loose).toEqual([]);
  });

  // npm leaves out of a lock an optional package that it could not look up.
  test("has the packages of every platform", () => {
    const optional = Object.values(packages).flatMap((each) => Object.keys(each.optionalDependencies ?? {}));
    expect(optional.filter((each) => !(`node_modules/${each}` in packages))).toEqual([]);
  });
});
