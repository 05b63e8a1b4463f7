import { setupError } from "../../core/base/errors.js";
import { compile } from "../../core/schema/compile.js";
import type { Schema } from "../../core/schema/types.js";
import { DEFAULT_MAX_STEPS } from "../agent.js";
import { abridge } from "../messages.js";
import { checkCodeAgentOptions } from "../options.js";
import { isInstalled } from "../sandbox/installed.js";
import { declarations, literal } from "../sandbox/variables.js";
import { MAX_TOOL_OUTPUT } from "../toolbox.js";
import { modelChoiceOf } from "../turns.js";
import { stepSchema } from "./formats.js";
import type { CodeAgentOptions } from "./types.js";

const VARIABLE_SHOWN = 120;
const IDENTIFIER = /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u;
const GRAMMAR_CONFLICT =
  "grammar cannot be combined with structured steps, so text steps are used. " +
  "Rename it to output to have both.";

export type CodeSettings = ReturnType<typeof settingsOf>;

/** Fills in the defaults, and refuses what cannot work before anything is spent. */
export function settingsOf(options: CodeAgentOptions<Schema | undefined, Schema | undefined>) {
  checkCodeAgentOptions(options);
  const { useStructuredOutputs = false, grammar, output = grammar, variables = {} } = options;
  const { maxSteps = DEFAULT_MAX_STEPS, planningInterval = 5, verbosityLevel = 2 } = options;
  const { memoryMb = 64, seconds = 30 } = options.limits ?? {};
  const { maxToolOutput: maxOutput = MAX_TOOL_OUTPUT } = options;
  const imports = options.additionalAuthorizedImports ?? [];
  const folder = process.cwd();
  const missing = imports.filter((name) => !isInstalled(name, folder));
  const badName = Object.keys(variables).find((name) => !IDENTIFIER.test(name));

  const faults = [
    ![true, false, "auto"].includes(useStructuredOutputs) &&
      'useStructuredOutputs must be true, false or "auto".',
    !isWhole(planningInterval, 0) && "planningInterval must be a whole number of 0 or more.",
    ![0, 1, 2].includes(verbosityLevel) && "verbosityLevel must be 0, 1 or 2.",
    !(isWhole(memoryMb, 16) && memoryMb <= 2048) && "limits.memoryMb must be from 16 to 2048.",
    !(seconds > 0) && "limits.seconds must be above 0.",
    !isWhole(maxOutput, 100) && "maxToolOutput must be a whole number of 100 or more.",
    grammar && options.output && "Give output or grammar, not both: each is the answer's schema.",
    options.stepFields && !useStructuredOutputs && "stepFields needs useStructuredOutputs.",
    badName !== undefined && `"${badName}" cannot be the name of a variable.`,
    missing.length > 0 && `These imports are not installed JavaScript: ${missing.join(", ")}.`,
  ];
  const fault = faults.find(Boolean);
  if (fault) throw setupError(`Code agent "${options.name}": ${fault}`);

  const conflicts = grammar !== undefined && useStructuredOutputs === true;
  return {
    structured: grammar ? false : useStructuredOutputs,
    warning: conflicts ? GRAMMAR_CONFLICT : undefined,
    schema: stepSchema(options.stepFields),
    answer: output && compile(output),
    hasChecks: Boolean(options.checks?.length),
    maxSteps,
    maxOutputTokens: options.maxOutputTokens,
    planningInterval,
    planner: modelChoiceOf(options, options.planningModel),
    verbosityLevel,
    onStep: options.onStep,
    onText: options.onText,
    variableNames: Object.keys(variables),
    variables: Object.entries(variables).map(
      ([name, value]) => `${name} = ${abridge(literal(value, name), VARIABLE_SHOWN)}`,
    ),
    sandbox: { setUp: declarations(variables), imports, folder, memoryMb, seconds, maxOutput },
  };
}

function isWhole(value: number, least: number): boolean {
  return Number.isInteger(value) && value >= least;
}
