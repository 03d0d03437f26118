// Sums of the provider's bills.
type Costs = { usd: number }[];

export const sumOf = (costs: Costs): number => costs.reduce((sum, { usd }) => sum + usd, 0);

/** Whether these requests passed a limit by more than one of them. */
export const passes = (costs: Costs, limitUsd: number): boolean =>
  sumOf(costs) - Math.max(0, ...costs.map(({ usd }) => usd)) > limitUsd;
