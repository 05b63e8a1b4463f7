import { existsSync, lstatSync, realpathSync, statSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, isAbsolute, relative, resolve, sep, win32 } from "node:path";
import { invalidInput } from "../base/errors.js";
import { fill, placeholdersIn } from "./placeholders.js";
import type { Inputs, TaskAnswer } from "./types.js";

const LONGEST_NAME_BYTES = 255;

/** Why CrewAI would refuse this `outputFile`, if it would. */
export function outputFileFault(template: string): string | undefined {
  const forbidden = /\.\.|[|<>&;]|^[~$]/.exec(template)?.[0];
  if (forbidden) return `The output file ${template} may not hold "${forbidden}".`;

  const hyphened = placeholdersIn(template).find((name) => name.includes("-"));
  if (hyphened) return `The placeholder {${hyphened}} of an output file may not hold "-".`;
  return undefined;
}

/** The path under the working folder. Unlike CrewAI, this checks it after the inputs are in. */
export function fillOutputFile(template: string, inputs: Inputs): string {
  const path = fill(template.trim().replace(/^\/+/, ""), inputs);
  const parts = path.split(/[/\\]/);
  const subject = `The output file ${template.trim()} would be ${JSON.stringify(path)}`;

  if (win32.isAbsolute(path) || parts.includes("..")) {
    throw invalidInput(`${subject}, which is outside the working folder. Change the input.`);
  }
  const tooLong = parts.some((part) => Buffer.byteLength(part) > LONGEST_NAME_BYTES);
  if (tooLong || /\p{Cc}/u.test(path) || parts.at(-1) === "") {
    throw invalidInput(`${subject}, which is not a usable file name. Change the input.`);
  }
  return path;
}

/** Fails now where saving would fail later, after the answer has been paid for. */
export function checkDestination(path: string, createDirectory: boolean): void {
  const target = resolve(path);
  if (!createDirectory && !existsSync(dirname(target))) {
    throw invalidInput(
      `The folder ${dirname(path)} of the output file does not exist. ` +
        "Make it, or turn create_directory on.",
    );
  }

  let existing = target;
  while (!existsSync(existing) && !isLink(existing)) existing = dirname(existing);
  if (!existsSync(existing) || !inWorkingFolder(realpathSync(existing))) {
    throw invalidInput(`The output file ${path} leads, by a link, out of the working folder.`);
  }
  if (statSync(existing).isDirectory() === (existing === target)) {
    const what = existing === target ? "is a folder" : `lies under the file ${existing}`;
    throw invalidInput(`The output file ${path} ${what}. Choose another path.`);
  }
}

export async function saveOutput(
  path: string,
  text: string,
  createDirectory: boolean,
): Promise<void> {
  checkDestination(path, createDirectory);
  await mkdir(dirname(resolve(path)), { recursive: true });
  await writeFile(path, text);
}

export function fileContent({ outputFormat, jsonDict, raw }: TaskAnswer): string {
  return outputFormat === "json" ? JSON.stringify(jsonDict, null, 2) : raw;
}

function isLink(path: string): boolean {
  if (!existsSync(dirname(path)) || !statSync(dirname(path)).isDirectory()) return false;
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() === true;
}

function inWorkingFolder(path: string): boolean {
  const way = relative(realpathSync("."), path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}
