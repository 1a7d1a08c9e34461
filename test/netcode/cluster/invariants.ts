/** What a played schedule is checked for. Each gives a list of what is wrong. */

/** What must hold whatever happens. */
export function faultsOf({ ledger, players }) {
  const faults = [...new Set(ledger.faults)];
  for (const { name, isAdmitted, client } of players) {
    if (isAdmitted && !ledger.leaves.has(name)) faults.push(`${name} has had no onLeave`);
    if (isAdmitted && !ledger.closes.has(client.room))
      faults.push(`${name}'s room has had no onClose`);
  }
  const all = [...ledger.leaves, ...ledger.closes];
  for (const [name, [first, ...repeats]] of all) {
    for (const [index, { key, coins }] of repeats.entries()) {
      const { machine, doneAtMs = Infinity } = [first, ...repeats][index];
      // Until the store has heard that the rule is over, a crash is one inside it.
      const isCutShort = machine.struckAtMs?.some((atMs) => atMs < doneAtMs + 1000);
      if (key !== first.key) faults.push(`${name} has two keys`);
      if (!isCutShort) faults.push(`${name}'s rule is repeated for no crash`);
      const isAlone = [first, ...repeats].some((it) => it.machine.closesAlone);
      if (coins !== first.coins && !isAlone)
        faults.push(`${name} is paid ${first.coins}, then ${coins}`);
    }
  }
  if (new Set(all.map(([, [{ key }]]) => key)).size < all.length)
    faults.push('a key is used twice');
  return faults;
}

/** And what must hold if nothing fails. */
export function lossesOf({ ledger, players, lines }) {
  const isContinued = ({ room, atMs }) =>
    lines.some(
      (line) =>
        line.room === room &&
        line.message === 'A room was continued.' &&
        line.atMs >= atMs - 500 &&
        line.atMs < atMs + 2500,
    );
  const stranded = lines.filter((line) => line.to !== undefined && !isContinued(line));
  if (stranded.length > 0) return [`a room was handed to ${stranded[0].to}, which did not take it`];
  return players.flatMap(({ name, isAdmitted, earned, moves, hasDeliveredAll }) => {
    const [{ coins } = {}] = ledger.leaves.get(name) ?? [];
    if (moves.includes('went back')) return `${name} went back`;
    if (isAdmitted && hasDeliveredAll && coins !== earned)
      return `${name} is paid ${coins} of ${earned}`;
    return [];
  });
}
