import type { Command } from "commander";

const SCHEMA_EXAMPLE = `'{"type": "object", "properties": {"total": {"type": "number"}}}'`;

/** Commander keeps only the last value, and a second file of rows would be dropped in silence. */
export function refuseSecondInput(command: Command): void {
  for (const flag of ["labels", "each", "examples"]) {
    let given = 0;
    command.on(`option:${flag}`, () => {
      if (++given > 1)
        command.error(`error: --${flag} takes one path. Put all the rows in one file.`);
    });
  }
}

/** Adds to Commander's complaint what to type instead. */
export function withAdvice(message: string, command: Command): string {
  const [complaint] = message.split("\n");

  if (/too many arguments.*Expected [1-9]/.test(message)) {
    return `${complaint} Put text with spaces in quotes.\n`;
  }
  if (/required option '-s, --schema/.test(message)) {
    return (
      "error: ask needs the answer's shape. Give --schema a file, as in x.json or x.ts:Export, " +
      `or JSON Schema: ${SCHEMA_EXAMPLE}. For plain text: '{"type": "string"}'.\n`
    );
  }

  // Commander goes by spelling alone, and so offers --quiet for --budget.
  const unknown = /unknown option '(--[\w-]+)/.exec(message)?.[1];
  const longer = command.options
    .filter(({ long, hidden }) => !hidden && long?.startsWith(`${unknown}-`))
    .map(({ long }) => long);
  return longer.length > 0 ? `${complaint}\n(Did you mean ${longer.join(" or ")}?)\n` : message;
}
